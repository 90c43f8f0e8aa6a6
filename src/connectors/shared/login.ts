import { OptionError } from '../../common/options.js';

const ADVICE = 'any of % @ : / ? # [ ] in the user name and the password, and an @ after them, must be percent-encoded';

/**
 * Refuses a URL whose login has a % that encodes nothing, or a character that its driver holds `reserved`. The login is
 * all up to the last @, so that no piece of a password is ever taken for a host and shown.
 */
export function checkLogin(option: string, url: string, reserved: RegExp): void {
  const [, login = ''] = /^[\w+]+:\/\/(.*)@/s.exec(url) ?? [];
  if (reserved.test(login.replace(':', '')) || !isDecodable(login)) {
    throw new OptionError(option, `has a login that cannot be read: ${ADVICE}`);
  }
}

function isDecodable(text: string): boolean {
  try {
    decodeURIComponent(text);
    return true;
  } catch {
    return false;
  }
}
