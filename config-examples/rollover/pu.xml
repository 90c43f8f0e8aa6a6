<?xml version="1.0" encoding="UTF-8"?>
<beans xmlns="http://www.springframework.org/schema/beans"
       xmlns:os-core="http://www.openspaces.org/schema/core"
       xmlns:os-archive="http://www.openspaces.org/schema/archive">

  <os-core:embedded-space id="space" space-name="trades"/>
  <os-core:giga-space id="gigaSpace" space="space"/>

  <!-- The file and its tables are created on first use. -->
  <os-core:sql-data-source id="db" url="${db.url:sqlite:trades.db}"/>

  <!-- Each night at one, all but the three newest dates leave memory. -->
  <os-archive:date-rollover id="rollover" giga-space="gigaSpace" data-source="db"
                            type-name="Trade" date-property="AsOf" keep="3" cron="0 1 * * *"/>

</beans>
