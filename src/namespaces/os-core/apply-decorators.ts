import { option } from '../../common/declaration.js';
import type { Class, MemberMark, MemberMarks } from '../../common/decorators.js';
import { hasMethod } from '../../kernel/classes/members.js';
import type { BeanDefinition } from '../../kernel/definition.js';
import { injectMember } from '../../kernel/member-hooks.js';
import { candidate, constant, reference } from '../../kernel/values.js';
import { loadQueries } from '../../persistency/load/load-query.js';
import type { ParserContext } from '../parser-context.js';
import { hasValidOptions, isSwitchedOn, reachable } from '../switches.js';
import { clusterInfoMembers, gigaSpaceMembers, postBackups, postPrimaries } from './decorators.js';
import { GIGA_SPACE } from './giga-space.js';
import { modeCallbacks } from './mode-callbacks.js';

export const GIGA_SPACE_CONTEXT = 'os-core:giga-space-context';
export const MODE_CALLBACKS = 'os-core:annotation-support';

export function applyCoreDecorators(definition: BeanDefinition, type: Class, context: ParserContext): void {
  const { location } = definition;
  function marked<Options>(decorator: string, marks: MemberMarks<Options>, feature?: string): MemberMark<Options>[] {
    const found = marks.of(type);
    const use = { decorator, type, location };
    const isOn = found.length > 0 && (feature === undefined || isSwitchedOn(feature, use, context));
    return isOn ? reachable(found, use, context) : [];
  }

  for (const { member, options } of marked('GigaSpaceContext', gigaSpaceMembers, GIGA_SPACE_CONTEXT)) {
    const stated = typeof options === 'string' ? { name: options } : options;
    if (!hasValidOptions({ name: option.text() }, stated, { decorator: 'GigaSpaceContext', type, location }, context))
      continue;
    const { name } = stated;
    const wanted = { target: `${type.name}.${String(member)}`, name: String(member), expected: GIGA_SPACE, location };
    injectMember(definition, member, name === undefined ? candidate(wanted) : reference(name, location, GIGA_SPACE));
  }
  for (const { options } of loadQueries.of(type)) {
    hasValidOptions({ type: option.any() }, options, { decorator: 'SpaceInitialLoadQuery', type, location }, context);
  }
  for (const { member } of marked('ClusterInfoContext', clusterInfoMembers)) {
    injectMember(definition, member, constant(context.settings.clusterInfo, location));
  }
  const primary = marked('PostPrimary', postPrimaries, MODE_CALLBACKS).map(({ member }) => member);
  const backup = marked('PostBackup', postBackups, MODE_CALLBACKS).map(({ member }) => member);
  if (hasMethod(type, 'onAfterPrimary') && !primary.includes('onAfterPrimary')) primary.push('onAfterPrimary');
  if (hasMethod(type, 'onAfterBackup') && !backup.includes('onAfterBackup')) backup.push('onAfterBackup');
  if (primary.length + backup.length > 0) {
    definition.lifecycles.push(modeCallbacks({ primary, backup }, context.settings));
  }
}
