<!-- Synthetic: the layout of Panfrost's files, with made-up names. -->
<metrics id="TODx">
  <category name="Job Manager">
    <event offset="6" counter="GPU_ACTIVE" title="Cycles" name="Busy" description="Made up." units="cycles"/>
    <event offset="7" counter="WIDGETS" title="Widgets" name="Widget bytes" multiplier="16" units="bytes"/>
  </category>
  <category name="Memory System">
    <event offset="32" counter="L2_EXT_READ_BEATS" title="Bus" name="Beats in" units="beats"/>
  </category>
</metrics>
