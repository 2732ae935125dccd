<HardwareLayout gpu="Mali-G78">
  <CounterBlock type="Shader Core" size="64">
    <Counter name="OLD_WIDGETS" index="4" shift="2"/>
  </CounterBlock>
</HardwareLayout>
