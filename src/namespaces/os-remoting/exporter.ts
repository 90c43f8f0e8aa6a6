import { option, type OptionsOf } from '../../common/declaration.js';
import { OptionError } from '../../common/options.js';
import type { BeanDefinition } from '../../kernel/definition.js';
import { composite, inner, linksIn, reference, type Value } from '../../kernel/values.js';
import { EXPORTER_OPTIONS, requestTemplate, SpaceRemotingServiceExporter } from '../../remoting/exporter.js';
import { EmbeddedSpace } from '../../space/api/embedded-space.js';
import type { Space } from '../../space/api/space.js';
import { SpaceDocument } from '../../space/entries/space-document.js';
import { readHolder } from '../beans/values.js';
import { type BuiltInOptions, optionsOf } from '../built-in-options.js';
import { builtIn, ignored, unsupported } from '../built-in.js';
import { spacesByName } from '../os-core/space-proxy.js';
import type { ParserContext } from '../parser-context.js';
import { learnValueClasses, ownClassesOf } from './contract.js';
import { serviceOf } from './exported.js';
import { ALWAYS_FIFO, definitionOf, NO_ASPECTS } from './proxies.js';

export const serviceExporter = builtIn({
  classNames: ['org.openspaces.remoting.SpaceRemotingServiceExporter'],
  type: SpaceRemotingServiceExporter,
  options: { ...EXPORTER_OPTIONS, services: option.list<object>() },
  aliases: { disableAutowiringArguments: 'disableAutowiredArguments' },
  unimplemented: {
    fifo: ALWAYS_FIFO,
    useFastReflection: ignored(),
    disableAutowiredArguments: unsupported('Arguments get no beans: inject them into the service.', 'true'),
    asyncInterfaceSuffix: unsupported("Give the proxy the service's own class: every call returns a promise.", 'Async'),
    serviceExecutionAspect: NO_ASPECTS,
  },
  children: {
    async service(child, options) {
      const value = await readHolder(child, { label: `<${child.tag}>` }, options.context);
      if (value) options.append('services', value);
    },
    aspect: 'serviceExecutionAspect',
  },
  check: (options) => options.context.afterDefinitions(() => exportListed(options)),
  checkWiring: serveOwnSpaces,
  create: ({ templateLookupName }: OptionsOf<typeof EXPORTER_OPTIONS>) =>
    new SpaceRemotingServiceExporter({ templateLookupName }),
  lifecycle: {
    start: (exporter) => exporter.start(),
    stop: (exporter) => exporter.stop(),
    idle: (exporter) => exporter.idle(),
    activity: (exporter) => exporter.activity,
  },
});

/** The template of a container whose listener is an exporter, for those who write it out. */
export const remotingEntry = builtIn({
  classNames: ['EventDrivenSpaceRemotingEntry', 'HashedEventDrivenSpaceRemotingEntry', 'AsyncSpaceRemotingEntry'].map(
    (name) => `org.openspaces.remoting.${name}`,
  ),
  type: SpaceDocument,
  options: { lookupName: option.text(), methodName: option.text(), invocation: option.flag() },
  aliases: { isInvocation: 'invocation' },
  unimplemented: { fifo: ALWAYS_FIFO },
  check(options) {
    if (options.known('invocation') === false) throw new OptionError('invocation', 'must be true: answers are private');
  },
  create: ({ lookupName, methodName }: { lookupName?: string; methodName?: string }) =>
    requestTemplate(lookupName, methodName),
});

/** Has an exporter export the bean that `value` gives. */
export async function addService(
  exporter: BeanDefinition,
  value: Value,
  service: BeanDefinition | undefined,
  context: ParserContext,
): Promise<void> {
  exporter.injections.push({
    value,
    apply: (made, bean) =>
      (made as SpaceRemotingServiceExporter).addService({
        ...serviceOf(bean as object, service),
        ownClasses: ownClassesOf(context),
      }),
  });
  if (service?.type) await learnValueClasses(service.type, context);
}

export function linkTo(bean: BeanDefinition, { registry }: ParserContext): Value {
  const [name = ''] = bean.names;
  return registry.find(name) === bean ? reference(name, bean.location) : inner(bean);
}

async function exportListed(options: BuiltInOptions): Promise<void> {
  const { context } = options;
  const [exporter, listed] = [definitionOf(options), options.given('services')];
  if (!exporter || !listed?.value) return;
  if (listed.value.form !== 'composite' || listed.value.parts.some(({ form }) => form === 'constant')) {
    return context.diagnostics.error(listed.location, 'services must be a <list> of beans');
  }
  // Each is now given with its definition, which says what the bean keeps to itself.
  exporter.inputs = exporter.inputs.map((input) => (input === listed.value ? composite([], input.location) : input));
  for (const link of linksIn(listed.value)) {
    const service = link.form === 'inner' ? link.definition : context.registry.find(link.name ?? '');
    await addService(exporter, link, service, context);
  }
}

/** Runs when the exporter has been given all its services. */
function serveOwnSpaces(options: BuiltInOptions): void {
  const { context, location } = options;
  const own = new Set(spacesByName(context).values());
  const spaces = [...context.registry.withInnerBeans()].filter((definition) => own.has(optionsOf(definition)!));
  definitionOf(options)?.injections.push({
    value: composite(
      spaces.map((space) => linkTo(space, context)),
      location,
    ),
    apply(exporter, made) {
      for (const space of made as Space[]) {
        if (space instanceof EmbeddedSpace) (exporter as SpaceRemotingServiceExporter).addSpace(space);
      }
    },
  });
}
