// A context on a window that is never shown. WGL keeps the current context for each thread, and
// the window is our own, so the host program's context and pixel format are never touched.
#include "gl/driver.h"

#ifdef _WIN32
#include <epoxy/gl.h>
#include <windows.h>

// From WGL_ARB_create_context and WGL_ARB_create_context_robustness. <epoxy/wgl.h> has these, but
// its functions abort where one is missing.
enum { MAJOR_VERSION = 0x2091, MINOR_VERSION = 0x2092, PROFILE_MASK = 0x9126, CORE_PROFILE = 1 };
enum { RESET_NOTIFICATION_STRATEGY = 0x8256, LOSE_CONTEXT_ON_RESET = 0x8252 };
typedef HGLRC WINAPI create_context_fn(HDC surface, HGLRC shared, const int *attributes);

static const wchar_t CLASS_NAME[] = L"structsurfel";

static HWND window;
static HDC surface;
static HGLRC context;

// A window class belongs to a module, so that two copies of this one do not collide.
static HINSTANCE own_module(void) {
    HMODULE module = NULL;
    GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS |
                           GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT,
                       CLASS_NAME, &module);
    return module;
}

// Programs that end a process politely ask each of its windows to close.
static LRESULT CALLBACK answer(HWND target, UINT message, WPARAM first, LPARAM second) {
    return message == WM_CLOSE ? 0 : DefWindowProcW(target, message, first, second);
}

static bool open_window(void) {
    const WNDCLASSW kind = {.style = CS_OWNDC,
                            .lpfnWndProc = answer,
                            .hInstance = own_module(),
                            .lpszClassName = CLASS_NAME};
    if (!RegisterClassW(&kind)) return false;
    window = CreateWindowExW(WS_EX_TOOLWINDOW | WS_EX_NOACTIVATE, CLASS_NAME, L"",
                             WS_POPUP | WS_CLIPCHILDREN | WS_CLIPSIBLINGS, 0, 0, 1, 1, NULL, NULL,
                             kind.hInstance, NULL);
    surface = window ? GetDC(window) : NULL;
    if (!surface) return false;
    const PIXELFORMATDESCRIPTOR wanted = {.nSize = sizeof wanted,
                                          .nVersion = 1,
                                          .dwFlags = PFD_DRAW_TO_WINDOW | PFD_SUPPORT_OPENGL,
                                          .iPixelType = PFD_TYPE_RGBA,
                                          .cColorBits = 32};
    const int format = ChoosePixelFormat(surface, &wanted);
    return format && SetPixelFormat(surface, format, &wanted);
}

// Only a context of the old kind can tell where the function is that makes the new kind.
static bool open_context(void) {
    const HGLRC old = wglCreateContext(surface);
    if (!old) return false;
    if (wglMakeCurrent(surface, old)) {
        create_context_fn *create =
            (create_context_fn *)(void (*)(void))wglGetProcAddress("wglCreateContextAttribsARB");
        // clang-format off
        const int wanted[] = {
            RESET_NOTIFICATION_STRATEGY, LOSE_CONTEXT_ON_RESET,
            MAJOR_VERSION, 4,
            MINOR_VERSION, 3,
            PROFILE_MASK, CORE_PROFILE,
            0};
        // clang-format on
        if (create) context = create(surface, NULL, wanted);
        // Not every driver can tell of resets.
        if (create && !context) context = create(surface, NULL, wanted + 2);
        wglMakeCurrent(NULL, NULL);
    }
    wglDeleteContext(old);
    return context && wglMakeCurrent(surface, context);
}

static void close_all(void) {
    if (context) {
        wglMakeCurrent(NULL, NULL);
        wglDeleteContext(context);
    }
    if (window) DestroyWindow(window);
    UnregisterClassW(CLASS_NAME, own_module());
    context = NULL;
    window = NULL;
}

ss_status ss_gl_driver_open(ss_job *job, ss_gl_card_choice *choice) {
    const bool has_window = open_window();
    if (has_window && open_context() &&
        ss_gl_card_choice_takes(choice, (const char *)glGetString(GL_RENDERER)))
        return SS_OK;
    close_all();
    if (choice->passed_count)
        return ss_gl_card_choice_refuse(
            job, choice, "Windows gives a program one: choose it in Settings, Display, Graphics");
    return SS_FAIL(job, SS_NO_DEVICE,
                   "OpenGL 4.3 is not available: %s. Install the graphics card's own driver, and "
                   "run on a desktop; device=\"cpu\" needs neither",
                   has_window ? "the graphics driver does not offer it"
                              : "Windows gives no window to draw on");
}

// A window that left its messages unanswered would hang any program that sends one to all windows.
void ss_gl_driver_wait(ss_event *event) {
    DWORD woken;
    while ((woken = MsgWaitForMultipleObjects(1, event, FALSE, INFINITE, QS_ALLINPUT)) ==
           WAIT_OBJECT_0 + 1)
        for (MSG message; PeekMessageW(&message, NULL, 0, 0, PM_REMOVE);)
            DispatchMessageW(&message);
    if (woken != WAIT_OBJECT_0) ss_event_wait(event);
}

void ss_gl_driver_close(void) {
    glFinish();
    close_all();
}
#endif
