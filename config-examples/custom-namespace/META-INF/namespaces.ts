import type { CustomNamespace } from 'spaceunit';
import { Audit, Quota } from '../quota.js';

const quotas: CustomNamespace = {
  uri: 'https://example.com/schema/quota',
  schema: new URL('./quota.xsd', import.meta.url),
  elements: {
    quota(element) {
      const limit = Number(element.attributes.limit);
      const exceptions = element.children.map((allow): [string, number] => {
        if (Number(allow.attributes.limit) === limit) allow.warning('this is the limit that everyone has', 'limit');
        return [allow.attributes.user ?? '', Number(allow.attributes.limit)];
      });
      return {
        type: Quota,
        args: [limit, new Map(exceptions)],
        properties: { audit: element.ref('audit', Audit) },
      };
    },
  },
};

export default quotas;
