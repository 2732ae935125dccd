<!-- Synthetic: the layout of gator's files, with made-up names. -->
<category name="Mali Job Manager" per_cpu="no">
  <event counter="ARM_Mali-TNOx_GPU_ACTIVE" title="Mali Load" name="Busy" units="cycles"/>
</category>
<category name="Mali Tiler" per_cpu="no">
  <event counter="ARM_Mali-G76_WIDGETS" title="Mali Widgets" name="Made" description="Made up." units="widgets"/>
  <event counter="ARM_Mali-Bifrost_MMU_AS_0" title="Mali MMU" name="Space 0"/>
</category>
