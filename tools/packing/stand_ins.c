// In the wheel, this takes the place of two libraries that Debian's builds link and that cnum can do without. libtiff
// links JBIG-KIT, which is under the GPL, and OpenCV links GLX, which needs X11.
#include <stddef.h>

// Each call that can fail does, so libtiff reports an error.
int jbg_dec_in(void) { return 1 << 4; }
int jbg_newlen(void) { return 1 << 4; }
const char* jbg_strerror(void) { return "this cnum was packed without JBIG"; }
void* jbg_dec_getimage(void) { return NULL; }
unsigned long jbg_dec_getsize(void) { return 0; }
void jbg_dec_init(void) {}
void jbg_dec_free(void) {}
void jbg_enc_init(void) {}
void jbg_enc_out(void) {}
void jbg_enc_free(void) {}

void* glXGetCurrentContext(void) { return NULL; }
void* glXGetCurrentDisplay(void) { return NULL; }
void* glXGetProcAddressARB(void) { return NULL; }
