; The outline of Tauri's installer, whose own template needs a plugin that its bundler downloads. It has the same default
; folder, and calls the hooks at the same points. Without HOOKS, it is the first release's installer.
Target ${TARGET}
SetCompress off
RequestExecutionLevel user

!include MUI2.nsh
!include FileFunc.nsh
!ifdef HOOKS
  !include "${HOOKS}"
!endif

!define PRODUCTNAME "Backtrail"
!define MAINBINARYNAME "backtrail-app"
!define UNINSTKEY "Software\Microsoft\Windows\CurrentVersion\Uninstall\${PRODUCTNAME}"

Name "${PRODUCTNAME}"
OutFile "${OUTFILE}"
InstallDir "placeholder"
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English

!macro Hook name
  !ifmacrodef NSIS_HOOK_${name}
    !insertmacro NSIS_HOOK_${name}
  !endif
!macroend

Function .onInit
  ReadRegStr $1 HKCU "${UNINSTKEY}" "InstallLocation"
  ${If} $INSTDIR == "placeholder"
    StrCpy $INSTDIR "$LOCALAPPDATA\${PRODUCTNAME}"
    ${IfThen} $1 != "" ${|} StrCpy $INSTDIR $1 ${|}
  ${EndIf}
  ; What an upgrade with pages does by default.
  ${GetParameters} $0
  ${If} $0 == "/S /UNINSTALLFIRST"
    ExecWait '"$1\uninstall.exe" /S _?=$1'
    Delete "$1\uninstall.exe"
    RMDir $1
  ${EndIf}
FunctionEnd

Section Install
  SetOutPath $INSTDIR
  !insertmacro Hook PREINSTALL
  File "/oname=${MAINBINARYNAME}.exe" "${__FILE__}"
  File /oname=backtrail.exe "${PROGRAM}"
  WriteUninstaller "$INSTDIR\uninstall.exe"
  WriteRegStr HKCU "${UNINSTKEY}" "InstallLocation" $INSTDIR
  !insertmacro Hook POSTINSTALL
SectionEnd

Section Uninstall
  !insertmacro Hook PREUNINSTALL
  Delete "$INSTDIR\${MAINBINARYNAME}.exe"
  Delete "$INSTDIR\backtrail.exe"
  Delete "$INSTDIR\uninstall.exe"
  RMDir $INSTDIR
  DeleteRegKey HKCU "${UNINSTKEY}"
  !insertmacro Hook POSTUNINSTALL
SectionEnd
