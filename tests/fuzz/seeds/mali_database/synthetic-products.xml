<ProductInfoList>
  <ProductInfo>
    <Name>Mali-X9</Name>
    <Name>Immortalis-X99</Name>
    <Architecture>Valhall</Architecture>
    <DatabaseKey>Mali-G78</DatabaseKey>
  </ProductInfo>
</ProductInfoList>
