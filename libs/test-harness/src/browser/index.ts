export { findFirefox, launchChromium } from './browsers';
export { seedShop, SHOP_FEATURES } from './shop';
export { useBrowser } from './tabs';
