/* Makes the executable or library that this file is compiled into known to the runtime.
 *
 * Clang emits Objective-C metadata in sections, but on ELF nothing that announces them. This
 * adds, once per image, a table of the sections' bounds, a note that points to the table, and a
 * constructor that runs before all others. The label in each section, referred to from a retained
 * section, stops --gc-sections from dropping the lists. */
#if !defined(OBJC_OBJC_IMAGE_H) && (defined(__OBJC__) || defined(OBJC_DEFINES_CLASSES))
#define OBJC_OBJC_IMAGE_H

#ifndef __x86_64__
#error "nanozone's Objective-C runtime supports x86-64 only"
#endif

__asm__(
    ".ifndef .Lobjc_image\n" /* link-time optimization joins the files' assembly */
    ".pushsection .data.objc_image,\"awG\",@progbits,__objc_image,comdat\n"
    ".weak __objc_image\n"
    ".hidden __objc_image\n"
    ".balign 8\n"
    "__objc_image:\n"
    ".Lobjc_image: .quad .Lobjc_image, 0, 0, 0, 0\n"
    ".irp list,classlist,nlclslist,catlist,nlcatlist,selrefs,protolist,protorefs\n"
    ".hidden __start_objc_\\list\n"
    ".hidden __stop_objc_\\list\n"
    ".quad __start_objc_\\list, __stop_objc_\\list\n"
    ".pushsection objc_\\list,\"aw\",@progbits\n"
    ".balign 8\n"
    ".Lobjc_keep_\\list:\n"
    ".section .rodata.objc_keep,\"aR\",@progbits\n"
    ".long .Lobjc_keep_\\list - .\n"
    ".popsection\n"
    ".endr\n"
    ".section .note.nanozone.objc,\"aG\",@note,__objc_image,comdat\n"
    ".balign 4\n"
    ".long 8, 4, 1\n"
    ".asciz \"nz-objc\"\n"
    ".long .Lobjc_image - .\n"
    ".section .text.objc_image,\"axG\",@progbits,__objc_image,comdat\n"
    ".Lobjc_image_init: endbr64\n"
    "leaq .Lobjc_image(%rip), %rdi\n"
    "jmp *_objc_loadImage@GOTPCREL(%rip)\n"
    ".section .init_array.00001,\"awG\",@init_array,__objc_image,comdat\n"
    ".balign 8\n"
    ".quad .Lobjc_image_init\n"
    ".popsection\n"
    ".endif\n");

#endif
