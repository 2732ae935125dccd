# Cross-built with MinGW, by `make windows`.
override CC := x86_64-w64-mingw32-gcc-posix
override AR := x86_64-w64-mingw32-ar
PKG_CONFIG := true

HOST_SYSTEM := windows
HOST_EXE := .exe
# Windows 10. MinGW's own printf and strtod are the ones that follow the C standard.
HOST_FLAGS := -D_WIN32_WINNT=0x0A00 -D__USE_MINGW_ANSI_STDIO=1 -DCJSON_HIDE_SYMBOLS \
	-DLIBARCHIVE_STATIC -isystem $(BUILD)/libraries/include
# Its isnan converts to float, in a branch that is never taken.
HOST_WARNINGS := -Wno-float-conversion
HOST_LIBS := $(BUILD)/libraries/lib/libdependencies.a -lz -lws2_32 -lshell32
# As much stack as on Linux.
HOST_LINK_COMMAND := -static -s -Wl,--gc-sections,--stack,8388608 $(BUILD)/manifest.o

$(BUILD)/cbridge.exe: $(BUILD)/manifest.o $(BUILD)/libraries/ready

$(BUILD)/manifest.o: packaging/windows.manifest
	echo '1 24 "$<"' | x86_64-w64-mingw32-windres -o $@
