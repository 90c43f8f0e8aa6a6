<?xml version="1.0" encoding="UTF-8"?>
<beans xmlns="http://www.springframework.org/schema/beans"
       xmlns:os-core="http://www.openspaces.org/schema/core"
       xmlns:os-archive="http://www.openspaces.org/schema/archive">

  <os-core:distributed-tx-manager id="transactionManager"/>
  <os-core:giga-space id="gigaSpace" space="space" tx-manager="transactionManager"/>

  <os-archive:mongo-archive-handler id="mongo" uri="${mongo.uri}" db="chaos"/>
  <os-archive:cassandra-archive-handler id="cassandra" hosts="${cassandra.hosts}" keyspace="chaos" replication="1"/>
  <os-archive:parquet-archive-handler id="parquet" url="${s3.url}" endpoint="${s3.endpoint}" max-wait="300"
                                      access-key-id="${s3.key}" secret-access-key="${s3.secret}"/>
  <os-core:sql-data-source id="database" url="${postgres.url}"/>
  <os-archive:sql-archive-handler id="postgres" data-source="database"/>

  <!-- The transaction timeout is shorter than a long freeze, so that abandoned batches reach the database late. -->
  <os-archive:archive-container id="TweetArchiver" giga-space="gigaSpace" archive-handler="mongo"
                                batch-size="200" concurrent-consumers="2" max-concurrent-consumers="4"
                                recovery-interval="1000">
    <os-archive:tx-support tx-manager="transactionManager" tx-timeout="${tx.timeout}"/>
    <os-core:sql-query class-name="Tweet" where="Revision &gt; 0"/>
  </os-archive:archive-container>

  <os-archive:archive-container id="ReadingArchiver" giga-space="gigaSpace" archive-handler="cassandra, mongo"
                                batch-size="200" concurrent-consumers="3" recovery-interval="1000">
    <os-archive:tx-support tx-manager="transactionManager" tx-timeout="${tx.timeout}"/>
    <os-core:sql-query class-name="Reading" where="Revision &gt; 0"/>
  </os-archive:archive-container>

  <os-archive:archive-container id="StepArchiver" giga-space="gigaSpace" archive-handler="mongo"
                                batch-size="100" concurrent-consumers="4" use-fifo-grouping="true"
                                recovery-interval="1000">
    <os-archive:tx-support tx-manager="transactionManager" tx-timeout="${tx.timeout}"/>
    <os-core:sql-query class-name="Step" where="Revision &gt; 0"/>
  </os-archive:archive-container>

  <os-archive:archive-container id="TradeArchiver" giga-space="gigaSpace" archive-handler="parquet"
                                recovery-interval="1000">
    <os-archive:tx-support tx-manager="transactionManager" tx-timeout="${tx.timeout}"/>
    <os-core:sql-query class-name="Trade" where="Revision &gt; 0"/>
  </os-archive:archive-container>

  <os-archive:archive-container id="PaymentArchiver" giga-space="gigaSpace" archive-handler="postgres"
                                batch-size="200" concurrent-consumers="3" recovery-interval="1000">
    <os-archive:tx-support tx-manager="transactionManager" tx-timeout="${tx.timeout}"/>
    <os-core:sql-query class-name="Payment" where="Revision &gt; 0"/>
  </os-archive:archive-container>

</beans>
