<?xml version="1.0" encoding="UTF-8"?>
<beans xmlns="http://www.springframework.org/schema/beans">

  <bean id="space" class="org.openspaces.core.space.EmbeddedSpaceFactoryBean">
    <property name="name" value="tweets"/>
  </bean>

  <bean id="gigaSpace" class="org.openspaces.core.GigaSpaceFactoryBean">
    <property name="space" ref="space"/>
  </bean>

  <bean id="handler" class="spaceunit#SqliteArchiveOperationHandler">
    <property name="file" value="${archive.file:tweets.db}"/>
  </bean>

  <bean id="archiveContainer" class="org.openspaces.archive.ArchivePollingContainer">
    <property name="gigaSpace" ref="gigaSpace"/>
    <property name="archiveHandler" ref="handler"/>
    <property name="dynamicTemplate" ref="archiveFilter"/>
    <property name="batchSize" value="100"/>
  </bean>

  <bean id="archiveFilter" class="ExpiredTweetsFilter">
    <property name="maxAge" value="${max.age:60000}"/>
  </bean>

</beans>
