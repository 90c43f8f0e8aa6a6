<?xml version="1.0" encoding="UTF-8"?>
<beans xmlns="http://www.springframework.org/schema/beans"
       xmlns:os-core="http://www.openspaces.org/schema/core"
       xmlns:os-events="http://www.openspaces.org/schema/events"
       xmlns:os-archive="http://www.openspaces.org/schema/archive">

  <os-core:mongo-data-source id="rows" url="${mongo.uri}" db="chaos">
    <os-core:mapping type-name="Account"/>
    <os-core:mapping type-name="Total"/>
  </os-core:mongo-data-source>

  <os-core:embedded-space id="space" space-name="chaos" space-data-source="rows" space-sync-endpoint="rows"
                          usage="${usage:read-write}">
    <os-core:space-type type-name="Tweet"><os-core:id property="Id"/></os-core:space-type>
    <os-core:space-type type-name="Reading"><os-core:id property="Id"/></os-core:space-type>
    <os-core:space-type type-name="Trade"><os-core:id property="Id"/></os-core:space-type>
    <os-core:space-type type-name="Payment"><os-core:id property="Id"/></os-core:space-type>
    <os-core:space-type type-name="Step">
      <os-core:id property="Id"/>
      <os-core:routing property="Group"/>
      <os-core:fifo-grouping-property path="Group"/>
    </os-core:space-type>
    <os-core:space-type type-name="Account"><os-core:id property="Id"/></os-core:space-type>
    <os-core:space-type type-name="Total"><os-core:id property="Id"/></os-core:space-type>
    <os-core:space-type type-name="Order"><os-core:id property="Id"/></os-core:space-type>
    <os-core:space-type type-name="OrderCopy">
      <os-core:id property="Id"/>
      <os-core:routing property="Side"/>
    </os-core:space-type>
    <os-core:space-type type-name="Receipt">
      <os-core:id property="Id"/>
      <os-core:routing property="Side"/>
    </os-core:space-type>
    <os-core:write-behind recovery-interval="1000"/>
  </os-core:embedded-space>

  <import resource="../unit/archives.xml"/>

  <os-core:giga-space id="cluster" space="space" tx-manager="transactionManager" clustered="true"/>
  <bean id="orderListener" class="OrderListener"><property name="cluster" ref="cluster"/></bean>
  <os-events:polling-container id="orders" giga-space="gigaSpace" batch-size="200" pass-array-as-is="true"
                               concurrent-consumers="2" recovery-interval="1000">
    <os-events:tx-support tx-manager="transactionManager" tx-timeout="${tx.timeout}"/>
    <os-core:sql-query class-name="Order" where="Revision &gt; 0"/>
    <os-events:listener ref="orderListener"/>
  </os-events:polling-container>

  <os-archive:archive-container id="OrderCopyArchiver" giga-space="gigaSpace" archive-handler="mongo"
                                batch-size="200" recovery-interval="1000">
    <os-archive:tx-support tx-manager="transactionManager" tx-timeout="${tx.timeout}"/>
    <os-core:sql-query class-name="OrderCopy" where=""/>
  </os-archive:archive-container>

  <os-archive:archive-container id="ReceiptArchiver" giga-space="gigaSpace" archive-handler="mongo"
                                batch-size="500" recovery-interval="1000">
    <os-archive:tx-support tx-manager="transactionManager" tx-timeout="${tx.timeout}"/>
    <os-core:sql-query class-name="Receipt" where=""/>
  </os-archive:archive-container>

</beans>
