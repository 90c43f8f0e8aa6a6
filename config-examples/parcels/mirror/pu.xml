<?xml version="1.0" encoding="UTF-8"?>
<beans xmlns="http://www.springframework.org/schema/beans"
       xmlns:os-core="http://www.openspaces.org/schema/core">

  <bean id="journal" class="Journal">
    <property name="file" value="${journal:parcels.jsonl}"/>
  </bean>

  <os-core:mirror id="mirror" url="/./mirror-service" space-sync-endpoint="journal">
    <os-core:source-space name="parcels" partitions="1" backups="0"/>
  </os-core:mirror>

</beans>
