// libepoxy aborts when a library or a function is missing, so everything is probed before its use.
#include "gl/driver.h"

#if !defined(_WIN32) && !defined(__APPLE__)
#include <dlfcn.h>
#include <epoxy/egl.h>
#include <epoxy/gl.h>
#include <unistd.h>

// libepoxy 1.5's headers are older than EGL_EXT_device_drm_render_node.
enum { MAX_DEVICES = 32, DRM_RENDER_NODE_FILE = 0x3377 };

static EGLDisplay display;
static EGLContext context;

// Libraries stay loaded: libepoxy is about to open the same ones.
static bool loads(const char *library) {
    return dlopen(library, RTLD_LAZY | RTLD_LOCAL) != NULL;
}

static bool lists(const char *extensions, const char *name) {
    return extensions && epoxy_extension_in_string(extensions, name);
}

static bool has_client_extension(const char *name) {
    return lists(eglQueryString(EGL_NO_DISPLAY, EGL_EXTENSIONS), name);
}

static const char *string_of(EGLDeviceEXT device, EGLint name) {
    const PFNEGLQUERYDEVICESTRINGEXTPROC query =
        (PFNEGLQUERYDEVICESTRINGEXTPROC)eglGetProcAddress("eglQueryDeviceStringEXT");
    return query ? query(device, name) : NULL;
}

static bool is_software(EGLDeviceEXT device) {
    return lists(string_of(device, EGL_EXTENSIONS), "EGL_MESA_device_software");
}

// Mesa prints a warning when it is asked for a card that the user may not open. NVIDIA's driver
// does without that file.
static bool may_be_hardware(EGLDeviceEXT device) {
    const char *extensions = string_of(device, EGL_EXTENSIONS);
    if (!extensions || is_software(device)) return false;
    if (lists(extensions, "EGL_NV_device_cuda") ||
        !lists(extensions, "EGL_EXT_device_drm_render_node"))
        return true;
    const char *node = string_of(device, DRM_RENDER_NODE_FILE);
    return !node || access(node, R_OK | W_OK) == 0;
}

static int list_devices(EGLDeviceEXT devices[MAX_DEVICES]) {
    if (!has_client_extension("EGL_EXT_platform_device")) return 0;
    const PFNEGLQUERYDEVICESEXTPROC query =
        (PFNEGLQUERYDEVICESEXTPROC)eglGetProcAddress("eglQueryDevicesEXT");
    EGLint count = 0;
    return query && query(MAX_DEVICES, devices, &count) ? count : 0;
}

static bool open_on(EGLenum platform, void *native) {
    const PFNEGLGETPLATFORMDISPLAYEXTPROC get_display =
        (PFNEGLGETPLATFORMDISPLAYEXTPROC)eglGetProcAddress("eglGetPlatformDisplayEXT");
    display = get_display ? get_display(platform, native, NULL) : EGL_NO_DISPLAY;
    if (!display || !eglInitialize(display, NULL, NULL) || !eglBindAPI(EGL_OPENGL_API))
        return false;
    // clang-format off
    const EGLint config_wanted[] = {
        EGL_SURFACE_TYPE, EGL_PBUFFER_BIT,
        EGL_RENDERABLE_TYPE, EGL_OPENGL_BIT,
        EGL_NONE};
    const EGLint context_wanted[] = {
        EGL_CONTEXT_OPENGL_RESET_NOTIFICATION_STRATEGY, EGL_LOSE_CONTEXT_ON_RESET,
        EGL_CONTEXT_MAJOR_VERSION, 4,
        EGL_CONTEXT_MINOR_VERSION, 3,
        EGL_CONTEXT_OPENGL_PROFILE_MASK, EGL_CONTEXT_OPENGL_CORE_PROFILE_BIT,
        EGL_NONE};
    // clang-format on
    EGLConfig config;
    EGLint config_count = 0;
    if (!eglChooseConfig(display, config_wanted, &config, 1, &config_count) || config_count == 0)
        config = EGL_NO_CONFIG_KHR;
    context = eglCreateContext(display, config, EGL_NO_CONTEXT, context_wanted);
    // Not every driver can tell of resets.
    if (!context) context = eglCreateContext(display, config, EGL_NO_CONTEXT, context_wanted + 2);
    if (!context) return false;
    if (eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, context)) return true;
    eglDestroyContext(display, context);
    return false;
}

static bool open_if_chosen(EGLenum platform, void *native, ss_gl_card_choice *choice) {
    if (!open_on(platform, native)) return false;
    if (ss_gl_card_choice_takes(choice, (const char *)glGetString(GL_RENDERER))) return true;
    ss_gl_driver_close();
    return false;
}

static bool open_best(ss_gl_card_choice *choice) {
    EGLDeviceEXT devices[MAX_DEVICES];
    const int count = list_devices(devices);
    for (int i = 0; i < count; i++)
        if (may_be_hardware(devices[i]) &&
            open_if_chosen(EGL_PLATFORM_DEVICE_EXT, devices[i], choice))
            return true;
    // Mesa's own choice is software only where it has no card, and would list one a second time.
    if (!choice->passed_count)
        return has_client_extension("EGL_MESA_platform_surfaceless") &&
               open_if_chosen(EGL_PLATFORM_SURFACELESS_MESA, EGL_DEFAULT_DISPLAY, choice);
    for (int i = 0; i < count; i++)
        if (is_software(devices[i]) && open_if_chosen(EGL_PLATFORM_DEVICE_EXT, devices[i], choice))
            return true;
    return false;
}

static ss_status unavailable(ss_job *job, const char *cause) {
    return SS_FAIL(job, SS_NO_DEVICE,
                   "OpenGL 4.3 is not available: %s. On Debian or Ubuntu, install the packages "
                   "libegl1 libopengl0 libegl-mesa0 libgl1-mesa-dri, which work without a GPU too",
                   cause);
}

ss_status ss_gl_driver_open(ss_job *job, ss_gl_card_choice *choice) {
    if (!loads("libEGL.so.1")) return unavailable(job, "libEGL.so.1 cannot be loaded");
    // libepoxy takes the oldest functions from the first of these that it finds.
    if (!loads("libGL.so.1") && !loads("libOpenGL.so.0"))
        return unavailable(job, "neither libGL.so.1 nor libOpenGL.so.0 can be loaded");
    if (open_best(choice)) return SS_OK;
    if (choice->passed_count)
        return ss_gl_card_choice_refuse(job, choice, "Give a number, or a part of a name");
    return unavailable(job, "no EGL driver offers it");
}

void ss_gl_driver_wait(ss_event *event) {
    ss_event_wait(event);
}

// The display is shared with the host program, so it is never terminated.
void ss_gl_driver_close(void) {
    glFinish();
    eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT);
    eglDestroyContext(display, context);
}
#endif
