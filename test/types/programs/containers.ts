import {
  Archive,
  type ArchiveOperationHandler,
  ArchivePollingContainer,
  ArchivePollingContainerConfigurer,
  DynamicEventTemplate,
  type DynamicEventTemplateProvider,
  type EventExceptionHandler,
  NotifyContainer,
  PollingContainer,
  type PollingContainerOptions,
  type ProcessingUnit,
  SimpleNotifyContainerConfigurer,
  SimplePollingContainerConfigurer,
  SpaceDocument,
  type SqliteArchiveOperationHandler,
  SQLQuery,
  TransactionalEvent,
} from 'spaceunit';
import { RecordingHandler } from 'spaceunit/testing';
import { gigaSpace, type Invoice, Trade, Tweet, type TweetProperties, typeOf } from './model.js';

const template = new SQLQuery(Trade, 'quantity > 0');
const isTrade = (trade: Trade) => trade.isLarge();
declare const sqlite: SqliteArchiveOperationHandler;
declare const invoices: ArchiveOperationHandler<Invoice>;
declare const onInvoice: (invoice: Invoice) => void;
declare const onAnyError: EventExceptionHandler;
declare const options: PollingContainerOptions;
declare const unit: ProcessingUnit;

@Archive
@TransactionalEvent({ timeout: 120 })
class Expired implements DynamicEventTemplateProvider {
  @DynamicEventTemplate getDynamicEventTemplate() {
    return template;
  }
}

// Listeners
export const polling = new PollingContainer({
  gigaSpace,
  template,
  listener: (trade) => typeOf(trade).is<Trade>(),
  exceptionHandler: (_error, trade) => typeOf(trade).is<Trade>(),
});
typeOf((await polling.parked())[0].entry).is<Trade>();
new PollingContainer({ gigaSpace, template, passArrayAsIs: true, listener: (trades) => typeOf(trades).is<Trade[]>() });
new PollingContainer({ gigaSpace, template: Trade, listener: { onEvent: (trade) => typeOf(trade).is<Trade>() } });
new PollingContainer({ gigaSpace, dynamicTemplate: async () => template, listener: (one) => typeOf(one).is<Trade>() });
new PollingContainer({ gigaSpace, dynamicTemplate: new Expired(), listener: (one) => typeOf(one).is<Trade>() });
new PollingContainer({ gigaSpace, template: new Expired(), listener: (one) => typeOf(one).is<Trade>() });
new PollingContainer({ gigaSpace, template, listener: { handle() {} }, methodName: 'handle' });
new PollingContainer({ gigaSpace, listener: new Expired(), exceptionHandler: onAnyError });
new PollingContainer({ gigaSpace, template, listener: isTrade, exceptionHandler: onAnyError });
new NotifyContainer({ gigaSpace, template: Tweet, listener: (one) => typeOf(one.properties).is<TweetProperties>() });
// @ts-expect-error
new PollingContainer({ gigaSpace, template, listener: onInvoice });
// @ts-expect-error
new PollingContainer({ gigaSpace, template, listener: { onEvent: onInvoice } });
// @ts-expect-error
new PollingContainer({ gigaSpace, template, listener: isTrade, exceptionHandler: (_: Error, one: Invoice) => one });
// @ts-expect-error It is given an array.
new PollingContainer({ gigaSpace, template, passArrayAsIs: true, listener: isTrade });
// @ts-expect-error
new NotifyContainer({ gigaSpace, template: Tweet, listener: isTrade });
// @ts-expect-error
new NotifyContainer({ gigaSpace, dynamicTemplate: () => template, listener: isTrade });

// A template without a type gives documents, unless the listener says otherwise.
new PollingContainer({ gigaSpace, template: 'Tweet', listener: (one) => typeOf(one).is<SpaceDocument>() });
new PollingContainer({ gigaSpace, template: new SpaceDocument('A', { a: 1 }), listener: (a) => a.getProperty('b') });
const declared = new PollingContainer({ gigaSpace, template: 'Trade', listener: isTrade });
typeOf((await declared.parked())[0].entry).is<Trade>();
new PollingContainer({ gigaSpace, template: 'Trade', passArrayAsIs: true, listener: (trades: Trade[]) => trades });
new PollingContainer<Trade>({ gigaSpace, template: 'Trade', listener: (trade) => typeOf(trade).is<Trade>() });
declare const passArrayAsIs: boolean;
new PollingContainer({ gigaSpace, template, passArrayAsIs, listener: (trades: Trade[]) => trades });
new PollingContainer({ gigaSpace, template: 'Trade', listener: isTrade, exceptionHandler: onAnyError });
new PollingContainer({ gigaSpace, template: 'Paper', listener: (paper: Trade | Invoice) => paper });
export class Subclass extends PollingContainer {
  constructor() {
    super({ gigaSpace, template, listener: isTrade });
  }
}
export const containers: PollingContainer[] = [polling, declared, new PollingContainer(options)];
export const ofTrades: PollingContainer<Trade> = polling;
typeOf((await unit.getBean(PollingContainer).parked())[0].entry).is<object>();

// Archive handlers
const archiver = new ArchivePollingContainer({
  gigaSpace,
  template,
  archiveHandler: { supportsBatchArchiving: () => true, archive: (trades) => typeOf(trades[0]).is<Trade>() },
  exceptionHandler: (_error, trades) => typeOf(trades).is<Trade[]>(),
});
typeOf((await archiver.parked())[0].entry).is<Trade>();
const ofDocuments = new ArchivePollingContainer({ gigaSpace, template: 'Tweet', archiveHandler: sqlite });
typeOf((await ofDocuments.parked())[0].entry).is<SpaceDocument>();
new ArchivePollingContainer({ gigaSpace, template, archiveHandler: sqlite });
new ArchivePollingContainer({ gigaSpace, template: 'Invoice', archiveHandler: invoices });
// @ts-expect-error
new ArchivePollingContainer({ gigaSpace, template, archiveHandler: invoices });

const [recorded, untyped] = [new RecordingHandler<Trade>(), new RecordingHandler()];
typeOf(recorded.entries).is<Trade[]>();
new ArchivePollingContainer({ gigaSpace, template, archiveHandler: recorded });
new ArchivePollingContainer({ gigaSpace, template, archiveHandler: untyped });
// @ts-expect-error
new ArchivePollingContainer({ gigaSpace, template: Tweet, archiveHandler: recorded });

// Configurers
const poll = () => new SimplePollingContainerConfigurer(gigaSpace);
const archive = () => new ArchivePollingContainerConfigurer(gigaSpace);
export const created = await poll()
  .template(template)
  .batchSize(10)
  .eventListener((trade) => typeOf(trade).is<Trade>())
  .exceptionHandler((_error, trade) => typeOf(trade).is<Trade>())
  .create();
typeOf((await created.parked())[0].entry).is<Trade>();
poll()
  .dynamicTemplate(() => template)
  .passArrayAsIs()
  .eventListener((trades) => typeOf(trades).is<Trade[]>());
poll()
  .template(template)
  .eventListener((trades: Trade[]) => trades)
  .passArrayAsIs();
poll()
  .template('Tweet')
  .eventListener((tweet) => typeOf(tweet).is<SpaceDocument>());
poll().template('Trade').eventListener(isTrade);
export const configurer: SimplePollingContainerConfigurer = poll().eventListener(isTrade).template(template);
const notify = await new SimpleNotifyContainerConfigurer(gigaSpace)
  .template(Trade)
  .eventListener((trade) => typeOf(trade).is<Trade>())
  .create();
typeOf(notify.stats().backlog).is<number>();
const configured = await archive()
  .archiveHandler(sqlite)
  .template(template)
  .exceptionHandler((_error, trades) => typeOf(trades).is<Trade[]>())
  .create();
typeOf((await configured.parked())[0].entry).is<Trade>();
typeOf(configured.stats().archived).is<number>();
// @ts-expect-error
poll().template(template).eventListener(onInvoice);
// @ts-expect-error
poll().eventListener(onInvoice).template(template);
// @ts-expect-error
archive().template(template).archiveHandler(invoices);
// @ts-expect-error
archive().archiveHandler(invoices).template(template);
