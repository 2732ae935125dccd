#!/usr/bin/env bats
# Logs from Meta's headsets. Inputs are synthetic unless they come from $SHARED.
load ../support/common

# column N METRIC ARG...: that column of the metric's exported rows, on one line.
column() {
    "$CBRIDGE" export -q "${@:3}" --metrics "$2" 2>/dev/null | tail -n +2 | cut -d, -f"$1" | xargs
}

# mean FILE METRIC FORMAT: how many samples, and their plain mean.
mean() {
    column 5 "$2" "$1" | awk -v format="%d $3" '{ for (i = 1; i <= NF; i++) sum += $i; printf format, NF, sum / NF }'
}

# seconds METRIC ARG...: each sample's end, in seconds since the first one's.
seconds() {
    column 1,2 "$@" | python3 -c 'ends = [sum(map(int, row.split(","))) for row in input().split()]
print(*(f"{(end - ends[0]) / 1e9:g}" for end in ends))'
}

# blocks PREFIX...: a block of ovrgpuprofiler's behind each prefix.
blocks() {
    local prefix load=0
    for prefix; do
        load=$((load + 10))
        printf '%s%-30s :  %s\n' "$prefix" 'GPU % Utilization' $load.000 "$prefix" '% Vertex Fetch Stall' 1.500
        printf '%s\n' "$prefix"
    done
}

FIELDS='FPS=71/72,Prd=38ms,Stale2/5/10/max=0/0/0/0,Fov=3D,CPU4/GPU=2/3,1171/441MHz,OC=70,Mem=2092MHz,Temp=32.5C/0.0C,App=4.50ms,LCnt=2(DR72,LM2),GPU%=0.25,CPU%=0.125(W0.50)'

@test "ovrgpuprofiler reads alike behind any logger's time" {
    for form in '2/8/2024 3:55:@ AM - ' 'Feb  8 03:55:@ ' '[03:55:@] ' '03:55:@ – ' '17073645@.250 ' \
        '2024-02-08T03:55:@.5+01:00: ' '02-08 03:55:@.120   61   77 I gpu     : '; do
        blocks "${form/@/10}" "${form/@/11}" "${form/@/12}" >log.txt
        [ "$(column 2,5 gpu.utilization log.txt)" = "1000000000,10 1000000000,20 1000000000,30" ]
    done
}

@test "its blocks stay evenly spaced near their times, and a pause stays" {
    stamped() {
        local second prefixes=()
        for second; do prefixes+=("11/29/2023 1:$((40 + second / 60)):$((second % 60)) AM - "); done
        blocks "${prefixes[@]}" >log.txt
    }
    stamped 16 17 17 19 20 21 50 51
    [ "$(seconds gpu.utilization log.txt | cut -d' ' -f1-6)" = "0 1 2 3 4 5" ]
    [[ $(seconds gpu.utilization log.txt) == *" 34."*" 35."* ]]
    [[ $(column 1 gpu.utilization log.txt) == 1701222014[5-9]* ]]
    stamped 13 13 13 13 17 17 17 17 # a buffered pipe
    [ "$(seconds gpu.utilization log.txt)" = "0 1 2 3 4 5 6 7" ]
    stamped 0 1 2 3 4 6 7 8 9 10 12 13 14 15 16 18 # a slow timer
    [ "$(seconds gpu.utilization log.txt | cut -d' ' -f2,16)" = "1.2 18" ]
    stamped 30 31 32 10 11
    run -1 "$CBRIDGE" export log.txt
    contains "$output" "goes back by 22 s"
}

@test "a prefix that is not understood stops the reader" {
    blocks 'a1 ' 'b2 ' 'c3 ' 'd4 ' 'e5 ' >log.txt
    run -1 "$CBRIDGE" export log.txt
    contains "$output" "10 samples would make 10 series"
}

@test "VrApi lines give unified metrics in each of logcat's formats" {
    for form in '02-08 03:55:@.120   61   77 I VrApi   : ' '02-08 03:55:@.120 I/VrApi   (   61): ' \
        'I/VrApi   (   61): ' 'I/VrApi   : ' '' '  17073645@.120 10101    61    77 I VrApi   : ' \
        '2024-02-08 03:55:@.120    61-77    VrApi    org.example.game    I  ' \
        $'[ 02-08 03:55:@.120    61:   77 I/VrApi    ]\n' '2/8/2024 3:55:@ AM - I(   61) '; do
        printf '%s\n\n' '--------- beginning of main' "${form/@/10}$FIELDS" "${form/@/11}$FIELDS" >log.txt
        rows=$(column 2-6 'gpu.*,frame.*,ddr.*,cpu.*,thermal.*' log.txt)
        for row in cpu.clock.frequency,,1171000000,Hz cpu.core.utilization,busiest,50,% \
            cpu.utilization,,12.5,% ddr.clock.frequency,,2092000000,Hz frame.rate,,71,1/s \
            gpu.activity,,25,% gpu.clock.frequency,,441000000,Hz thermal.temperature,battery,32.5,Cel; do
            contains "$rows" "1000000000,$row"
        done
        lacks "$rows" sensor
        [ "$(mean log.txt frame.gpu.time %.6f)" = "2 0.004500" ]
    done
}

@test "each process that logs has its own tracks" {
    for second in 10 11; do
        echo "02-08 03:55:$second.120   61   77 I VrApi   : $FIELDS"
        echo "02-08 03:55:$second.300  900  901 W Other   : FPS=3"
        echo "02-08 03:55:$second.500   62   78 I VrApi   : ${FIELDS/FPS=71/FPS=30}"
    done >log.txt
    [ "$("$CBRIDGE" export log.txt -q --metrics frame.rate | cut -d, -f4,5 | sort -u | xargs)" = "instance,value pid 61,71 pid 62,30" ]
}

@test "an OVR Metrics statistic that was off is missing" {
    printf '%s\n' 'Time Stamp,battery_current_now_milliamps,gpu_utilization_percentage,app_gpu_time_microseconds,percent_time_shading_frags,percent_time_compute,percent_texture_l1_miss,render_scale' \
        1000,9999,70,0,0,0,0,100 2000,9999,0,8000,80,0,30,100,'level two' >ovr.csv
    printf 3000,9999,72,9000,90,0,0,100 >>ovr.csv
    [ "$(column 5 gpu.activity ovr.csv)" = "70 0 72" ]
    [ "$(mean ovr.csv frame.gpu.time %.4f)" = "2 0.0085" ]
    [ "$(column 5 gpu.shader.fragment.share ovr.csv)" = "80 90" ]
    [ "$(column 5 gpu.texture.l1.miss ovr.csv)" = "30 0" ]
    sed '1s/_/ /g' ovr.csv >retitled.csv
    [ "$(column 5 gpu.activity retitled.csv)" = "70 0 72" ]
    run -0 "$CBRIDGE" export ovr.csv
    lacks "$output" compute
    lacks "$output" 9999
}

@test "a log that was turned into a table with whole seconds is spaced evenly" {
    printf '%s\n' 'time,GPU % Utilization' '11/29/2023 1:40:1'{'0 AM,1','1 AM,2','1 AM,3','3 AM,4','4 AM,5'} >wide.csv
    [ "$(seconds gpu.utilization wide.csv)" = "0 1 2 3 4" ]
}

@test "a table without times needs --period" {
    printf 'GPU %% Utilization\n40\n41\n' >one.csv
    [ "$(column 1,2,5 gpu.utilization one.csv --period 50ms)" = "0,50000000,40 50000000,50000000,41" ]
    printf 'name,value\na,1\nb,2\na,3\nb,4\n' >long.csv
    [ "$(column 1,5 b long.csv --period 1s)" = "0,2 1000000000,4" ]
    run -1 "$CBRIDGE" export long.csv
    contains "$output" --period
}

@test "two real runs give the means of their printed values" {
    need_shared
    while read -r run blocks reads busy lines load rate app; do
        log=$SHARED/data/quest/$run-ovrgpuprofiler.log
        [ "$(mean "$log" 'GPU Frequency' %.0f)" = "$blocks 525000000" ]
        [ "$(mean "$log" gpu.memory.read.throughput %.0f)" = "$blocks $reads" ]
        [ "$(mean "$log" '% Shaders Busy' %.3f)" = "$blocks $busy" ]
        log=$SHARED/data/quest/$run-vrapi.log
        [ "$(mean "$log" gpu.activity %.3f)" = "$lines $load" ]
        [ "$(mean "$log" frame.rate %.3f)" = "$lines $rate" ]
        [ "$(mean "$log" frame.gpu.time %.7f)" = "$lines $app" ]
    done <<'FIGURES'
quest2 251 1987835721 89.568 255 27.208 72.871 0.0011153
quest-pro 258 2401897963 87.982 260 21.777 72.838 0.0008776
FIGURES
}

@test "the two logs of a real run merge in one command, by their local times" {
    need_shared
    while read -r run activity; do
        logs=$SHARED/data/quest/$run
        [ "$(mean "$logs-ovrgpuprofiler.log" gpu.activity %.3f | cut -d' ' -f2)" = "$activity" ]
        run -0 "$CBRIDGE" merge "$logs-ovrgpuprofiler.log" "$logs-vrapi.log" -o run.pftrace
        start=$(column 1 gpu.memory.read.throughput run.pftrace | cut -d' ' -f1)
        lead=$((start - $(column 1 frame.rate run.pftrace | cut -d' ' -f1)))
        ((lead > 0 && lead < 7000000000))
    done <<'FIGURES'
quest2 34.186
quest-pro 27.664
FIGURES
}
