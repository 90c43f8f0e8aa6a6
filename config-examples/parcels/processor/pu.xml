<?xml version="1.0" encoding="UTF-8"?>
<beans xmlns="http://www.springframework.org/schema/beans"
       xmlns:context="http://www.springframework.org/schema/context"
       xmlns:os-core="http://www.openspaces.org/schema/core"
       xmlns:os-events="http://www.openspaces.org/schema/events"
       xmlns:os-remoting="http://www.openspaces.org/schema/remoting">

  <!-- Each committed change waits in the space until the mirror has stored it. -->
  <os-core:embedded-space id="space" space-name="parcels" mirrored="true"/>
  <os-core:giga-space id="gigaSpace" space="space"/>

  <context:component-scan base-package="."/>
  <os-core:giga-space-context/>
  <os-events:annotation-support/>
  <os-remoting:annotation-support/>
  <os-remoting:service-exporter id="exporter"/>

</beans>
