; What Backtrail adds to Tauri's installer. tests/wine/installer.test.js runs it.

!include "${__FILEDIR__}\user-path.nsh"

; The recorder, or an agent's MCP server, may be running. Windows lets a running program be moved, but not replaced or
; deleted. This leaves a copy in its place, so the hooks still work if the user cancels.
!macro Unlock program
  Push $0
  ${If} ${FileExists} "${program}"
    ClearErrors
    FileOpen $0 "${program}" a
    ${If} ${Errors}
      GetTempFileName $0
      Delete $0
      Rename "${program}" $0
      CopyFiles /SILENT $0 "${program}"
    ${Else}
      FileClose $0
    ${EndIf}
  ${EndIf}
  Pop $0
!macroend

!macro NSIS_HOOK_PREINSTALL
  !insertmacro Unlock "$INSTDIR\backtrail.exe"
!macroend

!macro NSIS_HOOK_POSTINSTALL
  ; Lists Backtrail under "Open with" without making it any file's default.
  WriteRegStr SHCTX "Software\Classes\Applications\${MAINBINARYNAME}.exe\shell\open\command" "" '"$INSTDIR\${MAINBINARYNAME}.exe" "%1"'
  !insertmacro EditUserPath AddInstallFolder
!macroend

!macro NSIS_HOOK_PREUNINSTALL
  !insertmacro Unlock "$INSTDIR\backtrail.exe"
!macroend

!macro NSIS_HOOK_POSTUNINSTALL
  DeleteRegKey SHCTX "Software\Classes\Applications\${MAINBINARYNAME}.exe"
  !insertmacro EditUserPath RemoveInstallFolder
!macroend
