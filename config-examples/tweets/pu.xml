<?xml version="1.0" encoding="UTF-8"?>
<beans xmlns="http://www.springframework.org/schema/beans"
       xmlns:context="http://www.springframework.org/schema/context"
       xmlns:os-core="http://www.openspaces.org/schema/core"
       xmlns:os-events="http://www.openspaces.org/schema/events"
       xmlns:os-archive="http://www.openspaces.org/schema/archive">

  <!-- Finds the decorated classes in src. -->
  <context:component-scan base-package="./src"/>
  <os-events:annotation-support/>
  <os-archive:annotation-support/>

  <os-core:embedded-space id="space" space-name="tweets">
    <os-core:space-type type-name="Tweet">
      <os-core:id property="Id"/>
    </os-core:space-type>
  </os-core:embedded-space>
  <os-core:distributed-tx-manager id="transactionManager"/>
  <os-core:giga-space id="gigaSpace" space="space" tx-manager="transactionManager"/>

  <!-- For another database, replace this one element, with one of these:
       <os-archive:mongo-archive-handler id="handler" uri="${mongo.uri}" db="tweets"/>
       <os-archive:cassandra-archive-handler id="handler" hosts="${cassandra.hosts}" keyspace="tweets" replication="1"/>
  -->
  <os-archive:sqlite-archive-handler id="handler" file="${archive.file:tweets.db}"/>

</beans>
