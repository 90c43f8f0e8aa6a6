/** A part of GigaSpaces, Spring or Java that spaceunit does without, and the names by which a file asks for it. */
interface LeftOut {
  /** What to use instead, as whole sentences. */
  readonly instead: string;
  /** Elements of the bundled schemas, without a prefix. */
  readonly elements?: RegExp;
  /** The end of a namespace's URI. */
  readonly namespaces?: RegExp;
  /** Classes and whole packages. */
  readonly classes?: readonly string[];
}

export const NO_GATEWAYS =
  'There are no WAN gateways. Let Valkey replicate the grid, or send entries to another site from a polling container.';
export const NO_FILTERS =
  'There are no space filters. Check an entry before it is written, or watch changes with <os-events:notify-container>.';
export const NO_EVICTION =
  'A space never drops an entry to make room. Set a capacity, and move old entries out with <os-archive:archive-container> or <os-archive:date-rollover>.';

/** The first that fits counts, so the narrow ones come first. */
const LEFT_OUT: readonly LeftOut[] = [
  {
    instead:
      'Hibernate and JPA stay out. Use <os-core:sql-data-source>, with a <os-core:mapping> for each table, to load a space and to write behind.',
    namespaces: /\/data\/jpa$/,
    classes: ['org.hibernate', 'org.springframework.orm', 'org.openspaces.persistency.hibernate', 'org.openspaces.jpa'],
  },
  {
    instead: 'JTA stays out, and no transaction spans a space and a database. Use <os-core:distributed-tx-manager>.',
    elements: /^jta-transaction-manager$/,
    classes: ['org.springframework.transaction.jta', 'com.atomikos', 'com.arjuna', 'org.objectweb.jotm', 'bitronix.tm'],
  },
  {
    instead: 'Use <os-core:distributed-tx-manager>, which needs no server.',
    classes: ['org.openspaces.core.transaction.manager.LookupJiniTransactionManager'],
  },
  {
    instead:
      'JDBC stays out. Give <os-core:sql-data-source> the URL of a database, and it keeps its own pool. Query a space with SQLQuery.',
    namespaces: /\/jdbc$/,
    classes: [
      'org.springframework.jdbc',
      'org.openspaces.jdbc',
      'com.gigaspaces.sql',
      'org.apache.commons.dbcp',
      'org.apache.commons.dbcp2',
      'org.apache.tomcat.jdbc',
      'com.zaxxer.hikari',
      'com.mchange.v2.c3p0',
    ],
  },
  {
    instead:
      'Cassandra does not load a space or take its write-behind. Move entries there with <os-archive:cassandra-archive-handler>.',
    classes: ['org.openspaces.persistency.cassandra', 'org.apache.cassandra', 'me.prettyprint'],
  },
  {
    instead: 'Write to Kafka from a space-sync-endpoint of your own, and read from it with <os-events:kafka-source>.',
    classes: ['org.openspaces.persistency.kafka', 'com.epam.openspaces.persistency.kafka'],
  },
  {
    instead:
      'Web applications stay out. Call ProcessingUnit.start() from a Node.js server, or use the HTTP API of the console.',
    elements: /^rest$/,
    namespaces: /\/mvc$/,
    classes: [
      'org.openspaces.pu.container.jee',
      'org.openspaces.jee',
      'org.springframework.web',
      'org.eclipse.jetty',
      'org.mortbay',
    ],
  },
  { instead: NO_GATEWAYS, namespaces: /\/gateway$/, classes: ['org.openspaces.core.gateway'] },
  {
    instead:
      'JMS and Mule stay out. Bring messages in with <os-events:source-container>, and send them from a polling container.',
    namespaces: /\/jms$/,
    classes: ['org.openspaces.jms', 'org.openspaces.esb', 'org.springframework.jms', 'org.apache.activemq', 'org.mule'],
  },
  {
    instead: 'Spring AOP stays out. Use @Transactional for transactions, and a bean post-processor to wrap a bean.',
    elements: /^(advice|spring-configured|load-time-weaver)$/,
    namespaces: /\/aop$/,
    classes: ['org.springframework.aop'],
  },
  {
    instead: 'Spring Data stays out. Write the repository as a class that queries a GigaSpace.',
    namespaces: /\/data\/[\w-]+$/,
    classes: ['org.springframework.data'],
  },
  {
    instead: 'Put @Scheduled on the method.',
    namespaces: /\/schema\/task$/,
    classes: ['org.springframework.scheduling', 'org.quartz'],
  },
  {
    instead: 'JMX stays out. The console serves metrics and the state of each container.',
    elements: /^mbean-(export|server)$/,
    classes: ['org.springframework.jmx'],
  },
  {
    instead: "A space has no users of its own. On a grid, put Valkey's login in the grid's URL.",
    elements: /^security$/,
    namespaces: /\/security$/,
    classes: ['org.openspaces.security', 'com.gigaspaces.security', 'org.springframework.security'],
  },
  {
    instead: NO_FILTERS,
    elements: /^(space|space-replication|annotation-adapter|method-adapter)-filter$|filter-provider$/,
    classes: ['org.openspaces.core.space.filter'],
  },
  {
    instead: NO_EVICTION,
    elements: /^((lru|custom)-cache-policy|blob-store-data-policy|tiered-storage)$/,
    classes: ['com.gigaspaces.server.eviction', 'com.gigaspaces.blobstore'],
  },
  {
    instead: 'There are no local views. Read the space itself, with the condition of the view in an SQLQuery.',
    elements: /^(local-view|view-query)$/,
    classes: ['org.openspaces.core.space.cache.LocalViewSpaceFactoryBean'],
  },
  {
    instead: 'There are no local caches. Refer to the space itself.',
    classes: ['org.openspaces.core.space.cache'],
  },
  {
    instead: 'There is no map API. Write entries whose id is the key, and use readById() and takeById().',
    elements: /^(giga-)?map$/,
    classes: [
      'org.openspaces.core.map',
      'org.openspaces.core.GigaMapFactoryBean',
      'org.openspaces.memcached',
      'com.j_spaces.map',
    ],
  },
  {
    instead: 'Use <import> for the other file. To reload it after a change, run the unit with --watch.',
    elements: /context-loader$/,
  },
  {
    instead: 'A document is always a SpaceDocument. For entries with methods, write a class with @SpaceClass.',
    elements: /^document-class$/,
  },
  {
    instead: 'Set the property before the write, or ask for write order with fifo-support.',
    elements: /^sequence-number$/,
  },
  { instead: 'A space does not grow by itself. Set number-of-instances.', elements: /^scale-up-policy$/ },
  {
    instead: 'Declare the space in XML, with <os-core:embedded-space> and <os-core:giga-space>.',
    classes: ['org.openspaces.config', 'org.openspaces.core.config.annotation'],
  },
  {
    instead: 'Start the work in a @PostPrimary method.',
    classes: ['org.openspaces.core.space.support.WorkerAdapter'],
  },
  {
    instead: 'Remove it: the unit gives its beans their ClusterInfo and their properties.',
    classes: ['org.openspaces.core.cluster', 'org.openspaces.core.properties'],
  },
  {
    instead: 'There is no service grid. "spaceunit run" starts a unit, and the console shows its state and metrics.',
    classes: ['org.openspaces.pu', 'org.openspaces.admin', 'org.openspaces.grid'],
  },
  {
    instead: 'No Java runs here. Write a class of your own that does its work.',
    classes: [
      'java',
      'javax',
      'jakarta',
      'org.springframework',
      'org.openspaces.core',
      'org.openspaces.events',
      'org.openspaces.remoting',
      'org.openspaces.persistency',
      'com.j_spaces',
    ],
  },
];

export function insteadOfElement(name: string): string | undefined {
  return LEFT_OUT.find(({ elements }) => elements?.test(name))?.instead;
}

export function insteadOfNamespace(uri: string): string | undefined {
  return LEFT_OUT.find(({ namespaces }) => namespaces?.test(uri))?.instead;
}

export function insteadOfClass(name: string): string | undefined {
  return LEFT_OUT.find(({ classes }) => classes?.some((known) => `${name}.`.startsWith(`${known}.`)))?.instead;
}
