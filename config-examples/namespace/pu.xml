<?xml version="1.0" encoding="UTF-8"?>
<beans xmlns="http://www.springframework.org/schema/beans"
       xmlns:os-core="http://www.openspaces.org/schema/core"
       xmlns:os-archive="http://www.openspaces.org/schema/archive">

  <os-core:embedded-space id="space" space-name="tweets"/>
  <os-core:distributed-tx-manager id="transactionManager"/>
  <os-core:giga-space id="gigaSpace" space="space" tx-manager="transactionManager"/>

  <os-archive:sqlite-archive-handler id="handler" file="${archive.file:tweets.db}"/>

  <os-archive:archive-container id="archiveContainer" giga-space="gigaSpace" archive-handler="handler" batch-size="100">
    <os-archive:tx-support tx-manager="transactionManager" tx-timeout="120"/>
    <os-core:template ref="archiveFilter"/>
  </os-archive:archive-container>

  <bean id="archiveFilter" class="ExpiredTweetsFilter">
    <property name="maxAge" value="${max.age:60000}"/>
  </bean>

</beans>
