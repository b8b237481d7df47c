/** A package that this installation needs for something that it was asked to do, and does not have. */
export class MissingPackage extends Error {}

/**
 * Loads one of the optional peer dependencies, which are large and which few users need.
 * `purpose` begins the error's sentence, as in "Keeping blobs in S3".
 */
export async function loadOptional<Module>(
  name: string,
  purpose: string,
  load: () => Promise<Module>,
): Promise<Module> {
  try {
    return await load();
  } catch (error) {
    const { code, message } = Object(error);
    if (code !== 'ERR_MODULE_NOT_FOUND' || !String(message).includes(`'${name}'`)) throw error;
    throw new MissingPackage(
      `${purpose} needs the package ${name}. Install it beside Penstock: npm install ${name}`,
    );
  }
}
