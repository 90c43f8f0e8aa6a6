<?xml version="1.0" encoding="UTF-8"?>
<beans xmlns="http://www.springframework.org/schema/beans"
       xmlns:os-core="http://www.openspaces.org/schema/core">

  <os-core:embedded-space id="space" space-name="chaos">
    <os-core:space-type type-name="Tweet"><os-core:id property="Id"/></os-core:space-type>
    <os-core:space-type type-name="Reading"><os-core:id property="Id"/></os-core:space-type>
    <os-core:space-type type-name="Trade"><os-core:id property="Id"/></os-core:space-type>
    <os-core:space-type type-name="Payment"><os-core:id property="Id"/></os-core:space-type>
    <os-core:space-type type-name="Step">
      <os-core:id property="Id"/>
      <os-core:routing property="Group"/>
      <os-core:fifo-grouping-property path="Group"/>
    </os-core:space-type>
  </os-core:embedded-space>

  <import resource="archives.xml"/>

</beans>
