import { SpaceDocument } from 'spaceunit';

/** A space, a manager and a GigaSpace, all on line 2. */
export const CORE =
  '<os-core:embedded-space id="space"/><os-core:distributed-tx-manager id="tx"/>' +
  '<os-core:giga-space id="gigaSpace" space="space" tx-manager="tx"/>';

export const HANDLER = '<bean id="handler" class="Recorder"/>';

export const ALL_TWEETS = '<os-core:sql-query class-name="Tweet" where=""/>';

const NAMES = `Archive, ClusterInfoContext, Component, DynamicEventTemplate, EntryRejectedError, EventTemplate,
  ExceptionHandler, GigaSpaceContext, Notify, Polling, PostBackup, PostConstruct, PostPrimary, PreDestroy, SpaceClass,
  SpaceDataEvent, SpaceDocument, SpaceFifoGroupingProperty, SpaceId, SQLQuery, Transactional, TransactionalEvent`;

const RECORDER = `
  export class Recorder {
    batches = [];
    supportsBatchArchiving() { return true; }
    archive(entries) { this.batches.push(entries.map((entry) => entry.id ?? entry.getProperty('id'))); }
    onEvent(event) { this.archive([event].flat()); }
  }`;

/** The files of a unit: the class Recorder, which is a handler and a listener, and `code` from line 2 of src/code.ts. */
export function classes(code = '') {
  const imports = `import { ${NAMES.replace(/\s+/g, ' ')} } from 'spaceunit';`;
  return { 'recorder.ts': RECORDER, 'src/code.ts': `${imports}\n${code}` };
}

export const SCAN = '<context:component-scan base-package="./src"/>';

export function tweet(id, properties = {}) {
  return new SpaceDocument('Tweet', { id, ...properties });
}

export function archiver(children = ALL_TWEETS, attributes = '') {
  return `<os-archive:archive-container giga-space="gigaSpace" ${attributes}>${children}</os-archive:archive-container>`;
}

export function poller(children, attributes = '') {
  return `<os-events:polling-container giga-space="gigaSpace" ${attributes}>${children}</os-events:polling-container>`;
}

/** Writes entries in one call, and waits until the unit has dealt with them. */
export async function feed(unit, ...entries) {
  await unit.getBean('gigaSpace').writeMultiple(entries);
  await unit.idle();
}

export function failureOf(promise) {
  return promise.then(
    () => new Error('It did not fail'),
    (error) => error,
  );
}
