export { launchChromium } from './chromium';
export { seedShop, SHOP_FEATURES } from './shop';
export { useBrowser } from './tabs';
