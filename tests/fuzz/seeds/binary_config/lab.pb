N
€€ 
€ ¢
Ÿ
linux.ftrace¢b
sched/sched_switch
sched/sched_waking
power/cpu_frequency
power/cpu_idle
power/gpu_frequency
thermal/thermal_temperaturegfxa.b(
&
$android.surfaceflinger.frametimeline

gpu.renderstages.lab&

track_eventŠ*a.b
a\.b(:.*)?

linux.process_statsº

linux.sys_statsÂ	@ôpô`è!

gpu.counters.labâÀ„=