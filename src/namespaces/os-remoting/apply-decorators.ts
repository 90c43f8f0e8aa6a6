import { option } from '../../common/declaration.js';
import type { Class } from '../../common/decorators.js';
import { isScalar } from '../../kernel/classes/convert.js';
import { fieldClass, membersOf, parameterClasses } from '../../kernel/classes/members.js';
import type { BeanDefinition } from '../../kernel/definition.js';
import { injectMember, isMethod, isStated } from '../../kernel/member-hooks.js';
import { composite, inner } from '../../kernel/values.js';
import {
  eventDrivenProxies,
  executorProxies,
  type ExecutorProxyOptions,
  remotingServices,
} from '../../remoting/decorators.js';
import { SpaceRemotingServiceExporter } from '../../remoting/exporter.js';
import { BuiltInOptions } from '../built-in-options.js';
import type { ParserContext } from '../parser-context.js';
import { hasValidOptions, isSwitchedOn, reachable } from '../switches.js';
import { learnValueClasses, optionalClass } from './contract.js';
import { addService, linkTo } from './exporter.js';
import { eventDrivenProxy, executorProxy, setContract } from './proxies.js';

export const REMOTING_ANNOTATIONS = 'os-remoting:annotation-support';

const PROXIES = [
  { decorator: 'ExecutorProxy', marks: executorProxies, builtIn: executorProxy },
  { decorator: 'EventDrivenProxy', marks: eventDrivenProxies, builtIn: eventDrivenProxy },
];

export async function applyRemotingDecorators(bean: BeanDefinition, type: Class, context: ParserContext) {
  await exportService(bean, type, context);
  for (const { decorator, marks, builtIn } of PROXIES) {
    const use = { decorator, type, location: bean.location };
    const found = marks.of(type);
    if (found.length === 0 || !isSwitchedOn(REMOTING_ANNOTATIONS, use, context)) continue;
    for (const { member, options: stated } of reachable(found, use, context)) {
      if (isStated(bean, member)) continue;
      const subject = `@${decorator} on ${type.name}.${String(member)}`;
      const options = new BuiltInOptions(builtIn, subject, bean.location, context);
      const given: ExecutorProxyOptions = typeof stated === 'function' ? { interface: stated } : stated;
      const { interface: named, ...others } = given;
      const contract = named ?? (await declaredContract(bean, type, member, context));
      if (contract === undefined) {
        const suggestion = `Declare it as Remote<TheService>, or write @${decorator}(TheService).`;
        context.diagnostics.error(bean.location, `${subject} cannot tell which service it is for`, suggestion);
        continue;
      }
      if (typeof contract === 'function') await learnValueClasses(contract, context);
      setContract(options, contract);
      setOptions(options, others);
      injectMember(bean, member, inner(options.define()));
    }
  }
}

/** Java's `remoteResultReducerType` names a class to make, where `remoteResultReducer` names a bean. */
function setOptions(options: BuiltInOptions, stated: ExecutorProxyOptions): void {
  for (const [name, value] of Object.entries(stated) as [string, unknown][]) {
    const option = name.replace(/Type$/, '');
    if (option === name || typeof value !== 'function' || !(option in options.builtIn.options)) {
      options.setAll({ [option in (options.builtIn.unimplemented ?? {}) ? option : name]: value });
    } else {
      const made = composite([], options.location, () => Reflect.construct(value, []));
      options.set(option, made, name);
    }
  }
}

/** The class or the interface in the type of a field or a setter, with or without `Remote<…>` around it. */
async function declaredContract(bean: BeanDefinition, type: Class, member: string | symbol, context: ParserContext) {
  const { fields, methods } = membersOf(type);
  const [recorded, declared] = isMethod(bean, member)
    ? [parameterClasses(type, member)[0], methods.get(String(member))?.parameters[0]?.type]
    : [fieldClass(type, member), fields.get(String(member))];
  const named = declared?.name === 'Remote' ? declared.element : declared;
  if (recorded || !named || isScalar(named) || named.name === 'Record') return recorded;
  return (await optionalClass(named.name, context)) ?? named.name;
}

async function exportService(bean: BeanDefinition, type: Class, context: ParserContext): Promise<void> {
  const mark = remotingServices.inherited(type);
  const use = { decorator: 'RemotingService', type, location: bean.location };
  if (!mark || !isSwitchedOn(REMOTING_ANNOTATIONS, use, context)) return;
  if (!hasValidOptions({ exporter: option.text() }, mark, use, context)) return;
  const { registry, diagnostics } = context;
  const all = [...registry.withInnerBeans()].filter((one) => one.type === SpaceRemotingServiceExporter);
  const named = registry.find(mark.exporter ?? 'serviceExporter');
  const exporter = mark.exporter === undefined && all.length === 1 ? all[0] : all.find((one) => one === named);
  if (exporter) return addService(exporter, linkTo(bean, context), bean, context);
  const [problem, suggestion] =
    all.length === 0
      ? ['the unit has no exporter', 'Add <os-remoting:service-exporter id="serviceExporter"/>.']
      : [
          `no exporter is named "${mark.exporter ?? 'serviceExporter'}"`,
          `Name one, as in @RemotingService({ exporter: '${all[0]!.names[0] ?? 'id'}' }).`,
        ];
  diagnostics.error(bean.location, `${type.name} uses @RemotingService, but ${problem}`, suggestion);
}
