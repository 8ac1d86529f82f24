// Names that exist only so that using them says what is missing.

#define WHET_LACKS(feature) __attribute__((unavailable("whet does not support " feature)))

template <class T, int dimensions = 1, int mode = 0> struct WHET_LACKS("textures") texture {};
template <class T, int dimensions = 1> struct WHET_LACKS("surfaces") surface {};
typedef unsigned long long cudaTextureObject_t WHET_LACKS("textures");
typedef unsigned long long cudaSurfaceObject_t WHET_LACKS("surfaces");
struct WHET_LACKS("textures") cudaTextureDesc;
struct WHET_LACKS("textures") cudaResourceDesc;
struct WHET_LACKS("textures or CUDA arrays") cudaChannelFormatDesc;
enum cudaTextureReadMode { cudaReadModeElementType, cudaReadModeNormalizedFloat };

#undef WHET_LACKS
