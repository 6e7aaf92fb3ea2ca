; Adds $INSTDIR to the user's PATH, and takes it off.
;
; NSIS's strings hold about a thousand characters, and ReadRegStr gives nothing for a longer value. So the PATH is never
; in one. It is edited in a buffer, with a ";" at each end so that every entry is found as ";entry;".

!include LogicLib.nsh
!include WinMessages.nsh

; HKEY_CURRENT_USER. WinCore.nsh has it, along with many names that Tauri's template may define for itself.
!define USER_KEY -2147483647

; Runs the macro `edit` with the buffer in $3. It sets $7 to 1 if it changed anything, and may use $4, $5 and $6.
; A PATH that cannot be read, or that is not text, is left as it is.
!macro EditUserPath edit
  System::Store S
  System::Call 'advapi32::RegCreateKeyExW(p ${USER_KEY}, w "Environment", i 0, p 0, i 0, i 3, p 0, *p .r0, p 0) i .r4'
  ${If} $4 = 0
    ; $1 is the value's type, and $2 its size. The new buffer is all zeros, and has room for one more entry.
    System::Call 'advapi32::RegQueryValueExW(p r0, w "Path", p 0, p 0, p 0, *i 0 r2)'
    IntOp $4 ${NSIS_MAX_STRLEN} * 2
    IntOp $4 $4 + $2
    IntOp $4 $4 + 16
    System::Alloc $4
    Pop $3
    IntPtrOp $8 $3 + 2
    System::Call 'kernel32::lstrcpyW(p r3, w ";")'
    System::Call 'advapi32::RegQueryValueExW(p r0, w "Path", p 0, *i .r1, p r8, *i r2) i .r4'
    ${If} $4 = 2 ; There is none yet.
      StrCpy $4 0
      StrCpy $1 2
    ${EndIf}
    StrCpy $7 0
    ${If} $4 = 0
    ${AndIf} $1 >= 1 ; REG_SZ
    ${AndIf} $1 <= 2 ; REG_EXPAND_SZ
      System::Call 'kernel32::lstrlenW(p r8) i .r4'
      ${If} $4 > 0
        System::Call 'kernel32::lstrcatW(p r3, w ";")'
      ${EndIf}
      !insertmacro ${edit}
    ${EndIf}
    ${If} $7 = 1
      System::Call 'kernel32::lstrlenW(p r8) i .r2'
      ${If} $2 = 0
        System::Call 'advapi32::RegDeleteValueW(p r0, w "Path")'
      ${Else}
        ; The last ";" becomes the end of the text.
        IntOp $2 $2 * 2
        IntPtrOp $4 $3 + $2
        System::Call '*$4(&i2 0)'
        System::Call 'advapi32::RegSetValueExW(p r0, w "Path", i 0, i r1, p r8, i r2)'
      ${EndIf}
      SendMessage ${HWND_BROADCAST} ${WM_SETTINGCHANGE} 0 "STR:Environment" /TIMEOUT=1000
    ${EndIf}
    System::Free $3
    System::Call 'advapi32::RegCloseKey(p r0)'
  ${EndIf}
  System::Store L
!macroend

; Sets $4 to where `text` is in the buffer that `register` points at, whatever its case, or to 0.
!macro FindInPath register text
  StrCpy $6 "${text}"
  System::Call 'shlwapi::StrStrIW(p ${register}, w r6) p .r4'
!macroend

!macro AddInstallFolder
  ; The user may have put it there already, by way of a variable. Only this copy is expanded.
  System::Call 'kernel32::ExpandEnvironmentStringsW(p r3, p 0, i 0) i .r4'
  IntOp $6 $4 * 2
  IntOp $6 $6 + 2
  System::Alloc $6
  Pop $5
  System::Call 'kernel32::ExpandEnvironmentStringsW(p r3, p r5, i r4)'
  !insertmacro FindInPath r3 ";$INSTDIR;"
  ${If} $4 P= 0
    !insertmacro FindInPath r5 ";$INSTDIR;"
  ${EndIf}
  ${If} $4 P= 0
    !insertmacro FindInPath r5 ";$INSTDIR\;"
  ${EndIf}
  System::Free $5
  ${If} $4 P= 0
    StrCpy $6 "$INSTDIR;"
    ; A PATH that ends in ";" still does, and gains no empty entry.
    System::Call 'kernel32::lstrlenW(p r3) i .r4'
    ${If} $4 > 2
      IntOp $4 $4 - 2
      IntOp $4 $4 * 2
      IntPtrOp $4 $3 + $4
      System::Call 'kernel32::lstrcmpW(p r4, w ";;") i .r5'
      ${If} $5 = 0
        System::Call 'kernel32::lstrcpyW(p r4, w ";")'
        StrCpy $6 "$INSTDIR;;"
      ${EndIf}
    ${EndIf}
    System::Call 'kernel32::lstrcatW(p r3, w r6)'
    StrCpy $7 1
  ${EndIf}
!macroend

!macro RemoveInstallFolder
  ${Do}
    !insertmacro FindInPath r3 ";$INSTDIR;"
    ${IfThen} $4 P= 0 ${|} ${Break} ${|}
    StrLen $5 ";$INSTDIR"
    IntOp $5 $5 * 2
    IntPtrOp $5 $4 + $5
    System::Call 'kernel32::lstrlenW(p r5) i .r6'
    IntOp $6 $6 + 1
    IntOp $6 $6 * 2
    System::Call 'kernel32::RtlMoveMemory(p r4, p r5, p r6)'
    StrCpy $7 1
  ${Loop}
!macroend
