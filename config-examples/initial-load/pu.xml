<?xml version="1.0" encoding="UTF-8"?>
<beans xmlns="http://www.springframework.org/schema/beans"
       xmlns:os-core="http://www.openspaces.org/schema/core"
       xmlns:os-archive="http://www.openspaces.org/schema/archive"
       xmlns:os-sla="http://www.openspaces.org/schema/sla">

  <!-- With a grid, each of three partitions loads its own departments. Without one, the unit is one partition. -->
  <os-sla:sla cluster-schema="partitioned" number-of-instances="3" number-of-backups="0"/>

  <os-core:sql-data-source id="db" url="${db.url:sqlite:company.db}">
    <os-core:mapping type-name="Person" table="person" where="age &gt; 30 OR manager">
      <os-core:column name="full_name" property="name"/>
    </os-core:mapping>
  </os-core:sql-data-source>

  <os-core:embedded-space id="space" space-name="people" space-data-source="db" space-sync-endpoint="db">
    <os-core:space-type type-name="Person">
      <os-core:id property="id"/>
      <os-core:routing property="department"/>
    </os-core:space-type>
    <!-- Visits are archived, so they are not written behind. -->
    <os-core:space-type type-name="Visit" persist="false">
      <os-core:id property="id"/>
      <os-core:routing property="department"/>
    </os-core:space-type>
  </os-core:embedded-space>
  <os-core:giga-space id="gigaSpace" space="space"/>

  <os-archive:sqlite-archive-handler id="handler" file="${archive.file:visits.db}"/>
  <os-archive:archive-container id="archiver" giga-space="gigaSpace" archive-handler="handler">
    <os-core:sql-query class-name="Visit" where="ended = true"/>
  </os-archive:archive-container>

</beans>
