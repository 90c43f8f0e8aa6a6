<?xml version="1.0" encoding="UTF-8"?>
<beans xmlns="http://www.springframework.org/schema/beans"
       xmlns:os-core="http://www.openspaces.org/schema/core">

  <!-- Jobs run on threads of this process, or on the nodes of the grid that the unit is started with. -->
  <os-core:task-grid id="grid"/>

  <bean id="inbox" class="./inbox.ts#Inbox">
    <constructor-arg ref="grid"/>
  </bean>

</beans>
