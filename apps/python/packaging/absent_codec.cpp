// Takes the place of libjbig in a wheel, which cannot carry that library since it is under the GPL.
// libtiff needs these names in order to load. It reports the error below for a JBIG-compressed
// page.
#include <cstdlib>

extern "C" {

void jbg_dec_init() {}
void jbg_dec_free() {}
int jbg_newlen() { return 0; }
int jbg_dec_in() { return 1; }  // 0 is success.
const char* jbg_strerror() {
  return "the yoke wheel has no JBIG codec; convert the file, as with tiffcp -c lzw";
}

// libtiff calls these only after a page has been decoded, or to write one.
void jbg_dec_getimage() { std::abort(); }
void jbg_dec_getsize() { std::abort(); }
void jbg_enc_init() { std::abort(); }
void jbg_enc_out() { std::abort(); }
void jbg_enc_free() { std::abort(); }
}
