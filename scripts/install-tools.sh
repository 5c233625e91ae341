#!/usr/bin/env bash
# Installs what npm cannot into .tools, on Linux x64, mostly from conda-forge. Run it after `npm ci`.
#   vulkan      a software Vulkan driver, for the webgpu backend on a machine with no GPU
#   tfjs-node   the tensorflow backend, built from source, since its installer downloads a binary
#   binding     that build without its link into node_modules, so it can run beside `npm ci`
#   chromium    Debian's, for the browser tests
#   firefox     likewise, with a virtual display and Mesa's software OpenGL
#   webkit      WebKitGTK, in the same way, for `npm run check:release`
#   deno        for the tests of the webgpu engine on Deno's own WebGPU
#   mpich       for the tests of training across ranks
#   node22      that version of Node, for `npm run check:release`; likewise node24
#   peers       LightGBM, XGBoost and scikit-learn, for the benchmarks
#   js-peers    the JavaScript libraries that bench:js compares with
set -euo pipefail
cd "$(dirname "$0")/.."
root=$PWD
tools=$root/.tools
mkdir -p "$tools"

conda_env() {
  local prefix=$tools/$1
  shift
  if ! command -v micromamba >/dev/null; then
    echo "micromamba is needed: https://mamba.readthedocs.io" >&2
    exit 1
  fi
  [ -d "$prefix/conda-meta" ] || micromamba create -y -q -p "$prefix" -c conda-forge "$@"
}

debian_package() {
  local sudo=
  [ "$(id -u)" = 0 ] || sudo=sudo
  $sudo apt-get update -qq
  $sudo apt-get install -y -qq --no-install-recommends "$@"
}

install_vulkan() {
  /sbin/ldconfig -p | grep libvulkan.so.1 >/dev/null || debian_package libvulkan1
  # Dawn rejects the lavapipe of Debian 12.
  conda_env vulkan mesa-lavapipe
}

install_browser() {
  local packages=("$1" xvfb xauth libegl1 libgl1 libgles2 libgl1-mesa-dri)
  dpkg -s "${packages[@]}" >/dev/null 2>&1 || debian_package "${packages[@]}"
}

scope=$tools/tfjs-node/node_modules/@tensorflow

build_tfjs_node() {
  conda_env libtensorflow 'libtensorflow=2.15.0=cpu*'
  if [ ! -f "$scope/tfjs-node/lib/napi-v8/tfjs_binding.node" ]; then
    mkdir -p "$tools/tfjs-node"
    echo '{ "private": true }' >"$tools/tfjs-node/package.json"
    (cd "$tools/tfjs-node" && npm install --ignore-scripts @tensorflow/tfjs-node@4.22.0)
    # Without a copy of its own, it finds the project's tfjs and registers with that.
    find "$scope" -mindepth 1 -maxdepth 1 ! -name tfjs-node -exec rm -rf {} +
    cd "$scope/tfjs-node"
    mkdir -p deps
    ln -sfn "$tools/libtensorflow/lib" deps/lib
    ln -sfn "$tools/libtensorflow/include" deps/include
    npm exec --no -c 'node-gyp rebuild --silent --module_name=tfjs_binding --module_path=$PWD/lib/napi-v8 --napi_build_version=8'
    cd "$root"
  fi
}

install_tfjs_node() {
  build_tfjs_node
  # A relative link survives a move of the checkout.
  ln -sfn "../../${scope#"$root"/}/tfjs-node" node_modules/@tensorflow/tfjs-node
}

install_js_peers() {
  mkdir -p "$tools/js-peers"
  echo '{ "private": true }' >"$tools/js-peers/package.json"
  (cd "$tools/js-peers" && npm install --ignore-scripts autocannon ml-random-forest ml-xgboost onnxruntime-node ydf-training)
}

[ $# -gt 0 ] || set -- vulkan tfjs-node chromium firefox webkit deno mpich node22 node24
for tool in "$@"; do
  case $tool in
    vulkan) install_vulkan ;;
    binding) build_tfjs_node ;;
    tfjs-node) install_tfjs_node ;;
    chromium) command -v chromium >/dev/null || debian_package chromium ;;
    firefox) install_browser firefox-esr ;;
    webkit) install_browser webkit2gtk-driver ;;
    peers) conda_env peers python scikit-learn 'lightgbm=*=cpu*' 'xgboost=*=cpu*' catboost skl2onnx pandas \
      polars pyarrow openpyxl xlsxwriter ;;
    mpich) conda_env mpich 'mpich>=5' ;;
    deno) conda_env deno deno ;;
    node22 | node24) conda_env "$tool" "nodejs=${tool#node}" ;;
    js-peers) install_js_peers ;;
    *) echo "Unknown tool $tool. The head of $0 lists them." >&2 && exit 2 ;;
  esac
done
