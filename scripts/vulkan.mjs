import { existsSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { fileURLToPath } from 'node:url';

/** Points Vulkan at the software driver of install-tools.sh, unless another has been chosen. */
export function useSoftwareVulkanIfInstalled() {
  const driver = new URL(
    '../.tools/vulkan/share/vulkan/icd.d/lvp_icd.x86_64.json',
    import.meta.url,
  );
  if (process.env.VK_DRIVER_FILES || !existsSync(driver)) return;
  process.env.VK_ICD_FILENAMES ??= fileURLToPath(driver);
  process.env.XDG_RUNTIME_DIR ??= tmpdir();
}
