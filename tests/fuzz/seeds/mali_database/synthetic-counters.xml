<!-- Synthetic: the layout of Arm's database, with made-up counters. -->
<CounterInfoList>
  <CounterInfo>
    <MachineName>MaliWidget</MachineName>
    <SourceName>WIDGETS</SourceName>
    <SourceAlias>OLD_WIDGETS</SourceAlias>
    <StableID>900001</StableID>
    <HumanName>Widget
        beats</HumanName>
    <GroupName>Widgets</GroupName>
    <GroupHumanName>Beats</GroupHumanName>
    <Units>beats</Units>
    <ShortDescription>A made-up sentence.</ShortDescription>
    <SupportedGPUs><GPU>Mali-G78</GPU></SupportedGPUs>
  </CounterInfo>
  <CounterInfo>
    <MachineName>MaliWidgetBPS</MachineName>
    <HumanName>Widget bytes/second</HumanName>
    <Units>bytes/second</Units>
    <Equation>MaliWidget * MALI_CONFIG_EXT_BUS_BYTE_SIZE / MALI_CONFIG_TIME_SPAN</Equation>
    <SupportedGPUs><GPU>Mali-G78</GPU></SupportedGPUs>
  </CounterInfo>
  <CounterInfo>
    <MachineName>MaliWidgetShare</MachineName>
    <HumanName>Widget share</HumanName>
    <Units>percent</Units>
    <Equation>(MaliWidget / max(MaliGPUActiveCy, 1)) * 100</Equation>
    <SupportedGPUs><GPU>Mali-G78</GPU></SupportedGPUs>
  </CounterInfo>
</CounterInfoList>
