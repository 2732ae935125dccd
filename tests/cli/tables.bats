#!/usr/bin/env bats
# Tables, as cbridge and people write them. All inputs are synthetic.
load ../support/common

# rows ARG...: the exported rows, up to their units.
rows() {
    "$CBRIDGE" export "$@" 2>/dev/null | tail -n +2 | cut -d, -f1-6
}

@test "an exported table reads back as the same table" {
    cat >own.csv <<'CSV'
timestamp_ns,duration_ns,metric,instance,value,unit,vendor,fidelity,reliability
0,10,gpu.utilization,0,10,%,adreno,exact,
10,10,gpu.utilization,0,20,%,adreno,exact,
20,10,gpu.utilization,0,30,%,adreno,exact,
30,500,gpu.utilization,0,40,%,adreno,exact,
560,7,gpu.utilization,0,50,%,adreno,exact,
0,10,dsp.utilization,,0,%,qcom_dsp,proxy,unreliable
5,3,'=Fan (Hz),core 1,2.5,1/s,,raw,
5,3,QDSP6 load,,2.5,Mcycles/s,qcom_dsp,raw,
CSV
    [ "$("$CBRIDGE" export -q own.csv | sed 's/,"\?unreliable.*/,unreliable/' | sort)" = "$(sort own.csv)" ]
}

@test "a duration has its own unit, and ends at the next sample at the latest" {
    printf 'time_s,duration_ms,name,value\n3,500,fan,3\n1,1001,fan,1\n2,250,fan,2\n' >fan.csv
    [ "$(rows fan.csv)" = "1000000000,1000000000,fan,,1,
2000000000,250000000,fan,,2,
3000000000,500000000,fan,,3," ]
}

# refused PART ARG...: export fails, and says PART.
refused() {
    run -1 "$CBRIDGE" export "${@:2}"
    contains "$output" "$1"
}

# qprof ID NAME UNIT MS...: lines of Qualcomm Profiler's text.
qprof() {
    for ms in "${@:4}"; do
        echo "Timestamp:$((81234000000000 + ms * 1000000))  Metric ID:$1  $2:5.0 $3"
    done
}

@test "Qualcomm's spellings of units are for its own counters" {
    printf 'time_ms,AXI read request (Mbps),Wifi (Mbps),Wait (cycles),QDSP Clock\n0,1,8,3,9\n10,1,8,3,9\n' >rig.csv
    run rows rig.csv
    contains "$output" "0,10000000,dsp.axi.read.throughput,64 B,1000000,B/s"
    contains "$output" "0,10000000,Wifi,,8,Mbps"
    contains "$output" "Wait,,3,cycles"
    lacks "$output" packet
}

@test "DSPs that share a series are refused, at one pace or at two" {
    qprof 4098 'QDSP6 Utilization' % $(seq 0 50 400) $(seq 7 50 400) >two.txt
    refused interleaved two.txt
    qprof 4098 'QDSP6 Utilization' % $(seq 0 60 400) $(seq 11 60 400) $(seq 40 60 400) >three.txt
    refused interleaved three.txt
    qprof 4098 'QDSP6 Utilization' % $(seq 0 50 2200) $(seq 117 510 2200) >idle.txt
    refused interleaved idle.txt
    qprof 4098 'QDSP6 Utilization' % 0 50 103 150 198 251 300 810 1320 1370 1420 1477 1520 >one.txt
    [ "$(rows one.txt | wc -l)" = 13 ]
}

@test "time that jumps back is refused with its cause, and any other order is read" {
    printf 't_ms,a\n0,1\n20,1\nt_ms,a\n3,9\n23,9\n' >runs.csv
    refused "header comes again on line 4" runs.csv
    printf 't_ms,a\n40,1\n50,1\nt_ms,a\n0,9\n10,9\nt_ms,a\n20,5\n30,5\n' >parts.csv
    [ "$(rows parts.csv | cut -d, -f5 | xargs)" = "9 9 5 5 1 1" ]
    printf 't_ms,name,value\n0,a,1\n9,a,1\nt_ms,name,value\n3,b,9\n7,b,9\n' >others.csv
    [ "$(rows others.csv | wc -l)" = 4 ]
    printf 't_us,a\n4294950000,1\n4294960000,2\n2704,3\n12704,4\n' >wrap.csv
    refused "32-bit timer" wrap.csv
    printf 'Time,Event\n4294950000,ta_start\n4294960000,ta_end\n2704,ta_start\n9000,ta_end\n' >tasks.csv
    refused "32-bit timer" tasks.csv
    printf 'time,a\n2025-10-26 02:59:58,1\n2025-10-26 02:59:59,2\n2025-10-26 02:00:00,3\n' >dst.csv
    refused "daylight saving" dst.csv
    printf 'time,a\n2025-10-26 03:00:00,3\n2025-10-26 02:00:00,1\n2025-10-26 02:30:00,2\n' >any.csv
    [ "$(rows any.csv | cut -d, -f5 | xargs)" = "1 2 3" ]
}

@test "Qualcomm's bare times are refused where they could be microseconds" {
    for first in 1700000000000000 81234000000; do
        printf 'timestamp,QDSP Clock\n%d,800\n%d,800\n' "$first" $((first + 1000000)) >us.csv
        refused "could be microseconds" us.csv
        contains "$(rows us.csv --time-unit us)" "${first}000,1000000000,dsp.clock.frequency"
    done
    printf 'timestamp,QDSP Clock\n81234000000000,800\n81234001000000,800\n' >ns.csv
    contains "$(rows ns.csv)" "81234000000000,1000000,dsp.clock.frequency"
}

@test "a last row that may be cut is skipped and counted" {
    printf 'Index (s),A:B\n0,725\n1,725\n2,72' >tool.csv
    printf 'time_s,a\n0,7250000\n1,7250000\n2,72' >cut.csv
    for file in tool.csv cut.csv; do
        run -0 "$CBRIDGE" export "$file"
        contains "$output" "skipped 1 row; the first is line 4"
        lacks "$output" ",72,"
    done
    printf 'time_s,a\n0,725\n1,725\n2,72' >typed.csv
    contains "$(rows typed.csv)" ",72,"
}

@test "a decimal comma that splits a value is refused" {
    printf '%s\n' 'Track,Block Name,TimestampStart,TimestampEnd,Value,Extra Data' \
        '% Shaders Busy,,2000,,22,5,' >comma.csv
    refused "line 2 has 7 cells" comma.csv
}

@test "a printed name decides against its id, and a doubtful id alone feeds no metric" {
    qprof 4144 'AXI 256Byte read request' MBps 0 10 >named.txt
    run -0 "$CBRIDGE" export named.txt
    contains "$output" "dsp.axi.read.throughput,256 B,5000000,B/s"
    contains "$output" "the printed name decides"
    qprof 4145 'AXI writes' MBps 0 10 >other.txt
    lacks "$(rows other.txt)" dsp.axi
    printf 'time_ms,Metric ID,Value\n0,4143,1\n10,4143,1\n0,4097,1\n' >bare.csv
    contains "$(rows bare.csv)" "id 4143,,1,MB/s"
}
