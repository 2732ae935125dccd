êN
ÄÄ 
Ä û
õ
linux.ftrace¢âb
sched/sched_switch
sched/sched_waking
power/cpu_frequency
power/cpu_idle
power/gpu_frequencygfxviewwmhalbinder_driver(
&
$android.surfaceflinger.frametimeline

linux.process_stats∫

gpu.counters‚	¿Ñ=ë