import { execFileSync } from 'node:child_process';
import { findChromium, findFirefox } from './browsers';

// They need the system's fonts and libraries, so they cannot be unpacked aside as the other tools are.
const missing = [findChromium() ? [] : 'chromium', findFirefox() ? [] : 'firefox-esr'].flat();
if (missing.length > 0) {
  const names = missing.join(' and ');
  if (process.getuid?.() !== 0) {
    throw new Error(`Install ${names}, or put the browsers' paths in CHROMIUM and FIREFOX.`);
  }
  console.log(`Installing ${names}…`);
  execFileSync('apt-get', ['update']);
  execFileSync('apt-get', [
    'install',
    '--yes',
    '--no-install-recommends',
    ...missing,
    'fonts-dejavu-core',
  ]);
}
