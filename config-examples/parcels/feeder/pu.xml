<?xml version="1.0" encoding="UTF-8"?>
<beans xmlns="http://www.springframework.org/schema/beans"
       xmlns:context="http://www.springframework.org/schema/context"
       xmlns:os-core="http://www.openspaces.org/schema/core"
       xmlns:os-remoting="http://www.openspaces.org/schema/remoting">

  <os-core:space-proxy id="space" space-name="parcels"/>
  <os-core:giga-space id="gigaSpace" space="space"/>

  <context:component-scan base-package="."/>
  <os-core:annotation-support/>
  <os-core:giga-space-context/>
  <os-remoting:annotation-support/>

</beans>
