<?xml version="1.0" encoding="UTF-8"?>
<!-- Synthetic: the layout of Mesa's register XML, with made-up events. -->
<database xmlns="http://nouveau.freedesktop.org/">
<enum name="a9xx_sp_perfcounter_select">
	<value value="0" name="A9XX_PERF_SP_EXAMPLE_CYCLES"/>
	<value value="0x10" name="A9XX_PERF_SP_RESERVED_16"/>
</enum>
<enum name="a6xx_xyz_perfcounter_select">
	<value value="3" name="PERF_XYZ_EXAMPLE"/>
</enum>
<enum name="a6xx_tile_mode">
	<value value="0" name="NOT_AN_EVENT"/>
</enum>
</database>
