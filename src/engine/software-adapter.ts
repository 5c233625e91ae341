// Recognises GPU drivers that run on the CPU. It imports nothing, so that the playground can use it.

const SOFTWARE = /llvmpipe|lavapipe|softpipe|swiftshader|software|basic render/i;

/** Whether a driver's name, such as WebGL's renderer string, is that of an emulation on the CPU. */
export function isSoftwareRenderer(name: string): boolean {
  return SOFTWARE.test(name);
}

/** Whether a WebGPU adapter is emulated on the CPU. Browsers leave different fields empty. */
export function isSoftwareAdapter(info: Partial<GPUAdapterInfo> = {}): boolean {
  const { isFallbackAdapter, vendor, architecture, device, description } = info;
  return (
    isFallbackAdapter || isSoftwareRenderer([vendor, architecture, device, description].join())
  );
}

/** The name of a WebGL context's driver. Most browsers give it only through an extension. */
export function rendererOf(gl: WebGLRenderingContext): string {
  const info = gl.getExtension('WEBGL_debug_renderer_info');
  return gl.getParameter(info?.UNMASKED_RENDERER_WEBGL ?? gl.RENDERER) ?? '';
}
