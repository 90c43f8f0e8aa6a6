<?xml version="1.0" encoding="UTF-8"?>
<!--
  Archives the Kafka topic "orders" to SQLite. It needs: npm install @platformatic/kafka@1.35

    spaceunit run . -D kafka.brokers=localhost:9092 -D archive.file=orders.db

  An order with an "id" replaces the earlier one with that id. Any other is keyed by its topic, partition and offset.
-->
<beans xmlns="http://www.springframework.org/schema/beans"
       xmlns:os-core="http://www.openspaces.org/schema/core"
       xmlns:os-events="http://www.openspaces.org/schema/events"
       xmlns:os-archive="http://www.openspaces.org/schema/archive">

  <!-- Once 100,000 orders wait for the archive, the rest wait in Kafka. -->
  <os-core:embedded-space id="space" space-name="orders" capacity="100000"/>
  <os-core:giga-space id="gigaSpace" space="space"/>

  <os-events:kafka-source id="kafka" giga-space="gigaSpace" type-name="Order"
                          brokers="${kafka.brokers:127.0.0.1:9092}" topics="${kafka.topic:orders}"
                          group-id="order-archive"/>

  <os-archive:sqlite-archive-handler id="archive" file="${archive.file:orders.db}"/>
  <os-archive:archive-container id="archiver" giga-space="gigaSpace" archive-handler="archive" batch-size="1000">
    <os-core:sql-query class-name="Order" where=""/>
  </os-archive:archive-container>
</beans>
