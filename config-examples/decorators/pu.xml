<?xml version="1.0" encoding="UTF-8"?>
<beans xmlns="http://www.springframework.org/schema/beans"
       xmlns:context="http://www.springframework.org/schema/context"
       xmlns:os-core="http://www.openspaces.org/schema/core"
       xmlns:os-archive="http://www.openspaces.org/schema/archive">

  <context:component-scan base-package="./src"/>
  <os-archive:annotation-support/>

  <os-core:embedded-space id="space" space-name="tweets"/>
  <os-core:distributed-tx-manager id="transactionManager"/>
  <os-core:giga-space id="gigaSpace" space="space" tx-manager="transactionManager"/>

  <os-archive:sqlite-archive-handler id="handler" file="${archive.file:tweets.db}"/>

</beans>
