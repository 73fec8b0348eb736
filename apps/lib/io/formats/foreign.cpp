#include "io/formats/foreign.hpp"

#include <algorithm>
#include <array>

#include "io/base/message.hpp"

namespace yoke::io {
namespace {

using namespace std::string_view_literals;

struct ForeignFormat {
  std::string_view what;
  std::string_view remedy;
  std::string_view signature;  ///< A '?' is any byte.
  std::size_t offset = 0;

  [[nodiscard]] bool begins(std::string_view head) const {
    return head.size() >= offset && std::ranges::equal(head.substr(offset, signature.size()),
                                                       signature, [](char byte, char wanted) {
                                                         return wanted == '?' || byte == wanted;
                                                       });
  }
};

constexpr std::string_view unpack = "unpack it";
constexpr std::string_view to_npy = "save the array as .npy";
constexpr std::string_view to_csv = "save the table as CSV";
constexpr std::string_view to_png = "convert it to PNG or TIFF";
constexpr std::string_view unzip = "unpack it, or save it as .npy or CSV";

// libmagic cannot replace these tables. It has no MIME type for Parquet, MRC, safetensors, pickles
// or the text formats, and it takes over 1% of files of random bytes for programs.
constexpr auto binary_formats = std::to_array<ForeignFormat>(
    {{"a ZIP archive, such as .npz or .xlsx", unzip, "PK\3\4"},
     {"an empty ZIP archive", unzip, "PK\5\6"},
     {"compressed with gzip", unpack, "\x1f\x8b\x08"},
     {"compressed with bzip2", unpack, "BZh?1AY&SY"},
     {"compressed with xz", unpack, "\3757zXZ\0"sv},
     {"compressed with Zstandard", unpack, "\x28\xb5\x2f\xfd"},
     {"compressed with LZ4", unpack, "\x04\x22\x4d\x18"},
     {"a 7z archive", unpack, "7z\xbc\xaf\x27\x1c"},
     {"a RAR archive", unpack, "Rar!\x1a\x07"},
     {"a tar archive", unpack, "ustar", 257},
     {"a MATLAB file", to_npy, "MATLAB ?.? MAT-file"},
     {"an HDF5 file, as NetCDF 4 is too", to_npy, "\x89HDF"},
     {"an HDF5 file", to_npy, "\x89HDF\r\n", 512},
     {"an HDF4 file", to_npy, "\x0e\x03\x13\x01"},
     {"a NetCDF file", to_npy, "CDF\1"},
     {"a NetCDF file", to_npy, "CDF\2"},
     {"a NetCDF file", to_npy, "CDF\5"},
     {"a GRIB file", to_npy, "GRIB"},
     {"a FITS file", to_npy, "SIMPLE  ="},
     {"a NIfTI file", to_npy, "n+1\0"sv, 344},
     {"a NIfTI header", to_npy, "ni1\0"sv, 344},
     {"a NIfTI file", to_npy, "n+2\0"sv, 4},
     {"a DICOM file", to_npy, "DICM", 128},
     {"an MRC map", to_npy, "MAP ", 208},
     {"a safetensors file", to_npy, "\0\0\0\0\0{\""sv, 3},
     {"a Python pickle", to_npy, "\x80\x04\x95????\0\0\0\0"sv},
     {"a Python pickle", to_npy, "\x80\x05\x95????\0\0\0\0"sv},
     {"a WAV sound", to_npy, "RIFF????WAVE"},
     {"a FLAC sound", to_npy, "fLaC"},
     {"an .xls workbook or another Office file", to_csv, "\xd0\xcf\x11\xe0"},
     {"a Parquet file", to_csv, "PAR1"},
     {"an Arrow or Feather file", to_csv, "ARROW1"},
     {"an SQLite database", to_csv, "SQLite format 3"},
     {"a PDF document", to_csv, "%PDF-"},
     {"a JPEG image", to_png, "\xff\xd8\xff"},
     {"a JPEG 2000 image", to_png, "\0\0\0\x0cjP  "sv},
     {"a JPEG 2000 image", to_png, "\xff\x4f\xff\x51"},
     {"a JPEG XL image", to_png, "\0\0\0\x0cJXL "sv},
     {"a GIF image", to_png, "GIF8"},
     {"a BMP image", to_png, "BM????\0\0\0\0??\0\0?\0\0\0"sv},
     {"a WebP image", to_png, "RIFF????WEBP"},
     {"an OpenEXR image", to_png, "\x76\x2f\x31\x01"},
     {"a Photoshop image", to_png, "8BPS"},
     {"an AVI video", to_png, "RIFF????AVI "},
     {"an MP4 video, or a HEIF or AVIF image", to_png, "ftyp", 4}});

/// These have lines of numbers that are sizes or coordinates.
constexpr auto text_formats =
    std::to_array<ForeignFormat>({{"a Matrix Market file", to_npy, "%%MatrixMarket"},
                                  {"a NRRD file", to_npy, "NRRD000"},
                                  {"a MetaImage file", to_npy, "ObjectType = Image"},
                                  {"a VTK file", to_npy, "# vtk DataFile"},
                                  {"a PLY mesh", to_npy, "ply\nformat"},
                                  {"a PLY mesh", to_npy, "ply\r\nformat"},
                                  {"a Surfer grid", to_npy, "DSAA"},
                                  {"a PAM image", to_png, "P7\nWIDTH"}});

}  // namespace

void refuse_foreign_binary(std::string_view head) {
  for (const ForeignFormat& format : binary_formats) {
    if (!format.begins(head)) continue;
    refuse("it is {}; {}. --format raw reads its bytes as they are", format.what, format.remedy);
  }
}

void refuse_foreign_text(std::string_view head, std::string_view extension) {
  constexpr std::string_view force = "--format text or raw reads it as it stands";
  for (const ForeignFormat& format : text_formats) {
    if (format.begins(head)) refuse("it is {}; {}. {}", format.what, format.remedy, force);
  }
  const bool from_octave = head.starts_with('#') && head.find("\n# type: sparse") != head.npos;
  if (from_octave || extension == ".mtx" || extension == ".tns" || extension == ".coo") {
    refuse("it lists the coordinates of a sparse array; {}. {}", to_npy, force);
  }
}

}  // namespace yoke::io
