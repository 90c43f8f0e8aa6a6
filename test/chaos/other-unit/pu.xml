<?xml version="1.0" encoding="UTF-8"?>
<!-- Another unit that happens to name its space alike. If it were let in, the Tweets that it took would be missing. -->
<beans xmlns="http://www.springframework.org/schema/beans"
       xmlns:os-core="http://www.openspaces.org/schema/core"
       xmlns:os-archive="http://www.openspaces.org/schema/archive">

  <os-core:embedded-space id="space" space-name="chaos"/>
  <os-core:giga-space id="gigaSpace" space="space" clustered="true"/>
  <os-archive:mongo-archive-handler id="mongo" uri="${mongo.uri}" db="other"/>
  <os-archive:archive-container id="OtherArchiver" giga-space="gigaSpace" archive-handler="mongo">
    <os-core:sql-query class-name="Tweet" where=""/>
  </os-archive:archive-container>

</beans>
