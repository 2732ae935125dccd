#!/usr/bin/env bats
# Tables, as cbridge and people write them. All inputs are synthetic.
load ../support/common

# rows ARG...: the exported rows, up to their units.
rows() {
    "$CBRIDGE" export "$@" 2>/dev/null | tail -n +2 | cut -d, -f1-6
}

@test "an exported table reads back with its durations, gaps and instances" {
    cat >own.csv <<'CSV'
timestamp_ns,duration_ns,metric,instance,value,unit,vendor,fidelity
0,10,gpu.utilization,0,10,%,adreno,exact
10,10,gpu.utilization,0,20,%,adreno,exact
20,10,gpu.utilization,0,30,%,adreno,exact
30,500,gpu.utilization,0,40,%,adreno,exact
560,7,gpu.utilization,0,50,%,adreno,exact
5,3,'=Fan (Hz),core 1,2.5,1/s,,raw
CSV
    [ "$(rows own.csv | sort)" = "$(tail -n +2 own.csv | cut -d, -f1-6 | sort)" ]
}

@test "a duration has its own unit, and ends at the next sample at the latest" {
    printf 'time_s,duration_ms,name,value\n3,500,fan,3\n1,1001,fan,1\n2,250,fan,2\n' >fan.csv
    [ "$(rows fan.csv)" = "1000000000,1000000000,fan,,1,
2000000000,250000000,fan,,2,
3000000000,500000000,fan,,3," ]
}
