# The real traces, against values from Perfetto's trace_processor.
load ../support/common
load ../support/report

setup() {
    common_setup
    need_shared
}

@test "Adreno: time-weighted means, which are plain as no counter shows the load" {
    report "$ADRENO_TRACE"
    holds '.metrics["gpu.texture.filter.linear"] | (.mean | near(1.590637353; 1e-8)) and .max == 100' \
        '.metrics["gpu.texture.filter.linear"] | .p50 == 0 and .plain_mean' \
        '.metrics["gpu.texture.filter.linear"] | .active_mean == .mean and .covered_ns == 6554169685' \
        '.metrics["gpu.vertex.fetch.stall"] | (.mean | near(0.017773452; 1e-8)) and (.max | near(0.477997519; 1e-8))' \
        '.metrics | length == 2' \
        '.selected_counter_ids_or_names == ["141", "106"] and .gpu_counter_source_name == "gpu.counters"' \
        '.health | named("gpu_counters_not_sampled").value == 46' '.stats_quality_level == "ok"'
}

@test "Adreno: counters alone are missing evidence, and no frames is not zero jank" {
    report "$ADRENO_TRACE"
    holds '.evidence_grade == "missing" and .gpu_stage_status == "unavailable"' \
        '.conclusion_scope == "hardware_trend_only" and .cannot_claim == "gpu_execution_delay"' \
        '.jank_count == null and .app_frame_count == null and .stages.busy_ns == null' \
        '.thermal_status == "unavailable" and .gpu_vendor == "adreno"'
}

@test "Pixel: frames, GPU frequency and battery" {
    report "$PIXEL_TRACE" --app com.android.systemui
    grep -q '"trace_start_ns":.157479316678737,' out.json
    grep -q '"trace_end_ns":.157481465920686,' out.json
    holds '.frames.surfaceflinger | .count == 10 and .janky == 0' '.app_frame_count == 2 and .jank_count == 1' \
        '.frames.janky_frames | length == 1 and .[0].jank_type == "App Deadline Missed"' \
        '.frames.janky_frames[0] | .start_ns == 157479809639353 and .end_ns == 157479818495758' \
        '.gpu_frequency | named("GPU 0 frequency").levels[0] == {khz: 434000, ns: 4085817}' \
        '.gpu_frequency | named("GPU 1 frequency").levels[0] == {khz: 251000, ns: 4085654}' \
        '.battery | named("batt.current_ua") | .samples == 8 and .min == -91250 and .max == 13125' \
        '.rails | length == 16' '.battery_status == "usb_power_connected"' \
        '.evidence_grade == "missing" and .stats_quality_level == "ok"'
}

@test "Pixel: rails are clipped energy over covered time" {
    report "$PIXEL_TRACE" --window 157479616678737..157480616678737
    holds '.rails[] | select(.raw_name == "S2S_VDD_G3D") | (.avg_power_mw | near(15.583925; 1e-6))
            and .valid_samples == 4 and .covered_ns == 860678737 and (.energy_uws | near(13412.752722; 1e-6))' \
        '.rails[] | select(.raw_name == "VSYS_PWR_DISPLAY").avg_power_mw | near(148.471085; 1e-6)' \
        '.rails[] | select(.raw_name == "S4M_VDD_CPUCL0").avg_power_mw | near(269.266730; 1e-6)' \
        '.avg_gpu_rail_mw | near(15.583925; 1e-6)'
}

@test "Pixel: the janky frame is not blamed on the GPU" {
    report "$PIXEL_TRACE" --window jank --app com.android.systemui
    holds '.evidence_grade == "correlated" and .conclusion_scope == "hardware_trend_only"' \
        '.cannot_claim == "gpu_execution_delay" and found("gpu_late") == null' \
        '.judged_frame.surface_frame_token == 191058 and .rt_status == "past_deadline"' \
        '.signals.gpu_renderstages.status == "not_requested"' \
        '.conclusions[0].evidence | says("waited 0.06612 ms for the GPU, so the GPU is not the cause")'
}

@test "normalizing first changes no number" {
    "$CBRIDGE" normalize -q "$ADRENO_TRACE" -o n.pftrace
    report n.pftrace
    holds '.metrics | length == 2' '.metrics["gpu.texture.filter.linear"].mean | near(1.590637353; 1e-8)'
}
