import { execFileSync } from 'node:child_process';
import { findChromium } from './chromium';

// It needs the system's fonts and libraries, so it cannot be unpacked aside as the other tools are.
if (!findChromium()) {
  if (process.getuid?.() !== 0) {
    throw new Error('Install Chromium or Chrome, or put its path in CHROMIUM.');
  }
  console.log('Chromium is missing. Installing it…');
  execFileSync('apt-get', ['update']);
  execFileSync('apt-get', [
    'install',
    '--yes',
    '--no-install-recommends',
    'chromium',
    'fonts-dejavu-core',
  ]);
}
