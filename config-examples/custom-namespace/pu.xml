<?xml version="1.0" encoding="UTF-8"?>
<!-- META-INF/namespaces.ts adds the q: namespace. Misspell one of its attributes, and `spaceunit validate` says so. -->
<beans xmlns="http://www.springframework.org/schema/beans" xmlns:q="https://example.com/schema/quota">

  <q:quota id="posts" limit="2" audit="audit">
    <q:allow user="newsroom" limit="100"/>
  </q:quota>

  <bean id="audit" class="Audit"/>

</beans>
